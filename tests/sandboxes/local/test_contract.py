import sys

from pilothouse.sandboxes.contract import BackendContract


class TestLocalBackend(BackendContract):
    python = sys.executable
