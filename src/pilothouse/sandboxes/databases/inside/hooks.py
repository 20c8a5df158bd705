"""Guards database and mail libraries as they are imported. A process that uses none pays for no more."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_GUARDS = {
    "sqlalchemy.engine.interfaces": (".guard", "guard_sqlalchemy"),
    "django.db.backends.base.base": (".guard", "guard_django"),
    "smtplib": (".mail", "redirect_smtplib"),
    "aiosmtplib.smtp": (".mail", "redirect_aiosmtplib"),
}


class _Finder:
    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _GUARDS:
            return None
        from importlib import import_module
        from importlib.machinery import PathFinder

        guard = getattr(import_module(_GUARDS[name][0], __package__), _GUARDS[name][1])
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_guard(module: ModuleType) -> None:
            execute(module)
            guard(module)

        spec.loader.exec_module = execute_and_guard
        return spec  # type: ignore[no-any-return]


def run_hidden_module(name: str, ours: str) -> None:
    """Python imports only the first `sitecustomize` on its path, and the app or the machine may have its own."""
    from importlib.machinery import PathFinder

    folder = ours.rpartition("/")[0]
    spec = PathFinder.find_spec(name, [each for each in sys.path[sys.path.index(folder) :] if each != folder])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


sys.meta_path.insert(0, _Finder())
