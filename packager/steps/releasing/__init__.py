"""What `steps.release` settles before it sends anything."""
