"""Read folders, zips and tarballs, and write zips and tarballs, whatever package format they hold."""
