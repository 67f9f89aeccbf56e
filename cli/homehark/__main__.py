"""`python -m homehark`, as the dashboard starts it."""

from homehark.app import main

main()
