"""The browsers that agents drive: the process that holds them, and how any server reaches it."""
