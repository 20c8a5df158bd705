class Unreachable(Exception):
    """A server that cannot be used. The message says why, in sentences about "it"."""
