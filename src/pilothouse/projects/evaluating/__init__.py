"""A project's agent, and its runs against the sandbox."""
