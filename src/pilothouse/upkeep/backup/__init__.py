"""Copies a whole console: to a file, from one, and from SQLite to PostgreSQL."""
