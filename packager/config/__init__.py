"""`pkg.toml`: its tables, its JSON Schema, and the first one that `pkg init` writes."""
