"""Stored suites, their runs, and what the runs say of an agent."""
