"""The `Pilothouse` class, which assembles the features into one ASGI app."""
