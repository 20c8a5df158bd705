"""Heavy libraries load on first use, and so from two threads at once.

A thread that enters such a library by a submodule holds that submodule's lock while the other thread needs it. Python
then breaks the deadlock by handing out half a module, and the first run after a start fails with an ImportError.
"""

import re

from tests.support.processes import REPOSITORY

CIRCULAR = ("pydantic_ai", "mcp")


def test_a_library_with_circular_imports_is_entered_by_its_package():
    by_a_submodule = []
    for path in (REPOSITORY / "src/pilothouse").rglob("*.py"):
        source = re.sub(r"(?m)^if TYPE_CHECKING:\n(?:(?: .*)?\n)+", "", path.read_text())
        for library in CIRCULAR:
            first = re.search(rf"(?m)^ *(?:from|import) {library}\b(\.?)", source)
            if first and first[1]:
                by_a_submodule.append(f"{path.relative_to(REPOSITORY)}: {library}")
    assert by_a_submodule == []
