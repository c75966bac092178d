"""The sequence of steps that each command runs. The command line and the Python API both call these."""
