"""Pure planners: scanned inputs in, plans of JARs, wheels, NuGet packages and archives out."""
