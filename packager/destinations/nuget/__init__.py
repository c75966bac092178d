"""NuGet feeds."""
