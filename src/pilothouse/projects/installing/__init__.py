"""The pull request that puts the console into a repository."""
