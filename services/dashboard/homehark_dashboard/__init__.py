"""The home in a browser. The other services work without it."""
