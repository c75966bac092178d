"""Published releases as inputs: naming one, finding it, and fetching its files."""
