"""How each system's dynamic loader finds the libraries in a package, and which libraries the systems have."""
