"""Where one sandbox's files lie."""

import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    path: Path

    @property
    def sandbox_id(self) -> str:
        return self.path.name

    @property
    def app(self) -> Path:
        """The checkout. Its `.git` is its own to change, so the console never runs git on that."""
        return self.path / "app"

    @property
    def base(self) -> Path:
        """The console's git folder for the checkout: its HEAD and index are the commit that was checked out."""
        return self.path / "base.git"

    @property
    def databases(self) -> Path:
        return self.path / "db"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def manifest(self) -> Path:
        return self.path / "runtime.json"

    @property
    def state(self) -> Path:
        return self.path / "state.json"

    def log_of(self, step: str) -> Path:
        return self.logs / f"{'server' if step == 'start' else step}.log"


def write_whole(path: Path, text: str) -> None:
    """For the console's user alone. Another process reads the old text or the new, and never a part."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)
