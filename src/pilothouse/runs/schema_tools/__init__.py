"""Read-only tools over the host's own tables."""
