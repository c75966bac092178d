"""Zips and tarballs of install trees."""
