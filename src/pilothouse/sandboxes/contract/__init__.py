"""The tests that every sandbox backend must pass. It needs pytest. docs/sandbox-backends.md says how to run them."""

import pytest

pytest.register_assert_rewrite("pilothouse.sandboxes.contract.suite")

from pilothouse.sandboxes.contract.suite import BackendContract  # noqa: E402

__all__ = ["BackendContract"]
