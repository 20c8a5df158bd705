"""From a fault that an evaluation names to a change that is proved to fix it."""
