"""The conversations behind runs and behind reported traces."""
