"""Checkouts that boot, the code sessions that change them, and publishing what changed."""
