"""Adds Pilothouse to a FastAPI, Django or Flask checkout that has never heard of it."""
