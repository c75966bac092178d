"""`python -m packager` is `pkg`."""

from packager.cli.main import main

main()
