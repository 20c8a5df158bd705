"""Local sandboxes on several machines. The folder that has a checkout is its holder, and requests are carried there."""
