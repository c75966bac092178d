"""PyPI and other Python package indexes."""
