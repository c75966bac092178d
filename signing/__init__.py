"""Outside signers, one TOML file each."""
