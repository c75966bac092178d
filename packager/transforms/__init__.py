"""The stages that choose, add or change a package's files, in the same way for every format."""
