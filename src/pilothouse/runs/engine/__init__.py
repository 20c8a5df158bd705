"""Carries a run from its prompt to a pause or an end, one durable step at a time."""
