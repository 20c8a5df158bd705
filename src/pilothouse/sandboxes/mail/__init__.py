"""The mail that a sandbox's app sends, which goes no further than the sandbox."""
