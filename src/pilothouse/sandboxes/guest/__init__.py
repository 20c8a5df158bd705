"""What is particular to a Python app in a sandbox: how it is laid out, installed and kept to its own databases."""
