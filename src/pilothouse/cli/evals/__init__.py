"""`pilothouse evals`: the CI gate, and the commands that read and publish reports."""
