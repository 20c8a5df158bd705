"""Deleting traces, runs and recordings by age and by size."""
