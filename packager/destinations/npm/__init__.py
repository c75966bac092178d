"""npm registries."""
