"""Traces: ingest, the store, search, scores and prices."""
