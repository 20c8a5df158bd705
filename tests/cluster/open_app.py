"""A host whose one user may do everything, sandboxes included."""

from pilothouse import Pilothouse

console = Pilothouse(auth=lambda request: "ada", permission_checker=lambda *_: True, local_sandboxes_enabled=True)
