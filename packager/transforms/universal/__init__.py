"""`--universal`: pair the files of the two macOS CPUs, join each pair, and merge their trees."""
