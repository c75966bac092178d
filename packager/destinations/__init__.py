"""One folder for each service that `pkg` publishes to. `table.py` lists the destinations."""
