"""The parts of `pkg promote`."""
