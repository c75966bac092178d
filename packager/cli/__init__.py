"""The command line: one small file per command, the one error boundary, and all printing."""
