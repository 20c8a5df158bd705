"""The agent that walks a project's app, its sign-in and its mail."""
