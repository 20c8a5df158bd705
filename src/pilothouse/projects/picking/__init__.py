"""What is checked and read before a repository becomes a project."""
