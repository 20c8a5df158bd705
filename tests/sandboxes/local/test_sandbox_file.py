import re

import pytest

from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.local.sandbox_file import read_sandbox_file
from tests.support.processes import REPOSITORY

CLEAN = "env:\n  DEBUG: true\n  RATE: 0.10\n  NAME: Zoë\nsetup:\n  - uv sync\nstart: ./serve $PORT\n"


@pytest.fixture
def read(tmp_path):
    def read_content(content):
        (tmp_path / ".pilothouse").mkdir(exist_ok=True)
        (tmp_path / ".pilothouse/sandbox.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sandbox_file(tmp_path)

    return read_content


def test_a_file_reads_the_same_however_it_was_saved(read):
    clean = read(CLEAN)
    assert (clean.env, clean.setup) == ({"DEBUG": "true", "RATE": "0.10", "NAME": "Zoë"}, ["uv sync"])
    assert (clean.manifest, clean.start) == (None, "./serve $PORT")
    crlf, one_command = CLEAN.replace("\n", "\r\n\r\n"), CLEAN.replace("\n  - uv", " uv")
    for saved in "\ufeff" + crlf, CLEAN.encode("utf-16"), CLEAN.replace("start", "Start"), one_command:
        assert read(saved) == clean
    assert read("# Nothing yet\n").setup is None
    assert read("strat: x").unknown_keys == ["strat"]


def test_a_malformed_file_names_its_fault(read, tmp_path):
    for content, words in {
        "env:\n\tA: b": "Line 2: This is not valid YAML.*not tabs",
        "setup:\n  - a\n  - echo a: b": "Line 3: Each entry of `setup` must be text",
        "\nenv:\n  - A=b": "Line 2: `env` must be an object",
        "env:\n  A=B: c": "Line 2: `A=B` cannot name a variable",
        "start: [a, b]": "`start` must be one command",
        "start: a\nstart: b": "Line 2: `start` is given twice",
        "start:serve": "It must have keys",
        "start: a\n---\nstart: b": "Line 3: A second document",
        b"start: caf\xe9": "not UTF-8",
        "#" * 300_000: "at most 256 KB",
    }.items():
        with pytest.raises(BootFailed, match=f"^.pilothouse/sandbox.yml .*{words}"):
            read(content)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/.pilothouse").symlink_to(tmp_path / ".pilothouse")
    with pytest.raises(BootFailed, match="leads out of the checkout"):
        read_sandbox_file(tmp_path / "app")


def test_the_examples_in_the_docs_are_read(read):
    text = (REPOSITORY / "docs/booting.md").read_text() + (REPOSITORY / "docs/sandbox-backends.md").read_text()
    file = read(re.search("```yaml\n(.*?)```", text, re.DOTALL)[1])
    assert (len(file.setup), file.unknown_keys) == (2, [])
    assert BootSpec.model_validate_json(re.search(r'```json\n(\{\s+"kind.*?)```', text, re.DOTALL)[1]).steps


def test_a_spec_cannot_take_a_reserved_name():
    for name in "PORT", "QUEUE_DATABASE_URL", "PYTHONPATH", "LD_PRELOAD", "GIT_DIR", "PILOTHOUSE_SANDBOX_MANIFEST":
        with pytest.raises(ValueError, match=f"may not set {name}") as refusal:
            BootSpec(secrets={name: "made-up-value"})
        assert "made-up-value" not in str(refusal.value)
    with pytest.raises(ValueError, match="start is taken"):
        BootSpec(steps=[{"name": "start", "command": "true"}])
