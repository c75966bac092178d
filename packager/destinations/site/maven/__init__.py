"""The Maven repository in a site's `maven/`. Like the pages, it is made from the entries."""
