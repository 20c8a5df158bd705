"""Candidate scenarios, and their review."""
