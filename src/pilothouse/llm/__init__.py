"""Providers, the one way to call a model, model names and prices. Needs no database and no server."""
