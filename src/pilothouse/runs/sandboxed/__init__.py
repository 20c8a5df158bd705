"""Runs against a sandbox: with its tools, or as its own agent."""
