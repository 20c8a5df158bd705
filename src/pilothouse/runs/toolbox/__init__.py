"""The tools that come with the console."""
