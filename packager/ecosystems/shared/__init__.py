"""Code that the planners of several ecosystems use."""
