"""Load finished packages as their users will, each in a child process."""
