"""Runs of agents: the loop, its tools, its conversations and its pauses."""
