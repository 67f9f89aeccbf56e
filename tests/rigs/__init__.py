"""Real servers for tests, each on a free loopback port. `tests/conftest.py` offers them as fixtures."""
