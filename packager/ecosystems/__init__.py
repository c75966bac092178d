"""One folder for each package format. `table.py` lists them, and `ecosystem.py` says what each provides."""
