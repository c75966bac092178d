"""JARs, and the POM, sources, javadoc, tests and symbols that accompany them."""
