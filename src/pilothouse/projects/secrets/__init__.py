"""A project's variables and secrets."""
