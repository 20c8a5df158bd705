"""A sandbox's own browser, which is pinned to its app."""
