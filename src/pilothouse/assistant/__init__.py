"""Ask Pilothouse: a model that answers from what the console has recorded."""
