"""GitHub and local repositories: connections, what may be checked out, and reading at a ref."""
