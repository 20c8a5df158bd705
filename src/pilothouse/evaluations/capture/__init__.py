"""Makes a scenario of a trace or of a turn."""
