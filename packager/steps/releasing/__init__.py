"""What `steps.release` works out before it uploads anything."""
