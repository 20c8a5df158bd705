"""Deleting all of one end user's data."""
