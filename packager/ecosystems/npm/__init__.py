"""npm packages: one for each platform, under a root package that loads the right one."""
