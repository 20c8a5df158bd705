"""Databases of its own for each sandbox."""
