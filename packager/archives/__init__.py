"""Read folders, zips and tarballs; write zips and tarballs."""
