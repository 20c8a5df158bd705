"""A Python app inside a sandbox: its layout, its packages, its start and its manifest."""
