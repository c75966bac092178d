"""What all smoke tests use to load a finished package in a child process."""
