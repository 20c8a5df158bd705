"""Where the credentials for a model provider come from."""
