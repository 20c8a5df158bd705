"""Versioned documents of scenarios, whose sets run as evaluations."""
