"""Maven Central: its bundles, and the Portal that takes them."""
