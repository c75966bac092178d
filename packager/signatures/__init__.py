"""OpenPGP, external signing programs, SBOMs and provenance."""
