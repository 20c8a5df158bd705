"""A console filled with made-up traffic, for a first look."""
