from pilothouse.core.settings import Settings
from pilothouse.sandboxes.local.workspace import Workspace


class LocalBackend:
    isolates = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = settings.local_sandbox_root or settings.data_dir / "sandboxes"

    def workspace(self, sandbox_id: str) -> Workspace:
        return Workspace(self.root / sandbox_id)

    def cleanup_expired(self) -> int:
        return 0
