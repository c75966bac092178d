from tests.destinations.github.fixtures import github, small_limit  # noqa: F401
