"""Agent records."""
