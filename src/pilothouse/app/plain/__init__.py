"""The trace and metrics pages that need no JavaScript, under /console."""
