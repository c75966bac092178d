"""The order of events of each command. The command line and the Python API both call these."""
