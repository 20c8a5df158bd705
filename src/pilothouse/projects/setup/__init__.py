"""The assistant that tries to get a failed boot going."""
