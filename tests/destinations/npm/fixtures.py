"""The fixtures of this destination."""
