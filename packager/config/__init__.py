"""`pkg.toml`: loading it, its JSON Schema, and the starter file that `pkg init` writes."""
