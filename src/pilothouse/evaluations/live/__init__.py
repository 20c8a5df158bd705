"""Scores a sample of the traces as they come."""
