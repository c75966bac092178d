"""The resume logic, and one file per destination."""
