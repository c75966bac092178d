"""Maven repositories, and the bundle for Maven Central."""
