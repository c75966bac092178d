"""`--repair`, `--strip` and `--clear-execstack`: mend what the rules find, in the package's copies of the files."""
