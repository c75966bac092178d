"""The paths in CMake package files and pkg-config files: which are wrong, and what they should be."""
