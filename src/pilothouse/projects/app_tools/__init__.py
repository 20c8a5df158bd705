"""What the App assistant may read."""
