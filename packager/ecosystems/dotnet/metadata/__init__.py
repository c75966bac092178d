"""Parsers for the nuspec and for NuGet versions."""
