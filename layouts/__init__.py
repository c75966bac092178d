"""Conventions for where native libraries go, one TOML file each."""
