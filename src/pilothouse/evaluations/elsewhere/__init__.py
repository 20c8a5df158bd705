"""Evaluates an agent that runs outside the console."""
