"""A run's browser: the agent's tools, and its passing to a person and back."""
