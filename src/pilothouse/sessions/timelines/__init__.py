"""A session on one time axis, derived when it is read."""
