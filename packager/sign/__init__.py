"""OpenPGP, outside signers, SBOMs and provenance."""
