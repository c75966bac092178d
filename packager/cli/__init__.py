"""The command line: one small module per command, the handler that turns errors into messages, and all printing."""
