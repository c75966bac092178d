"""Android libraries (AARs)."""
