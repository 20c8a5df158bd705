import codecs
from itertools import product

import pytest
import yaml

from pilothouse.projects.installing.sandbox_file import sandbox_file_with
from pilothouse.sandboxes.guest import defaults
from pilothouse.scoring.scenarios import ScoringError

SETUPS = {
    "": list(defaults.SETUP),
    "setup:\n": list(defaults.SETUP),
    "setup: null\n": list(defaults.SETUP),
    "setup: []\n": [],
    "setup:\n- make  # ours\n": ["make"],
}
SECRETS = {
    "": ["MAIL_KEY", "NO"],
    "secrets:\n": ["MAIL_KEY", "NO"],
    "secrets: OLD\n": ["OLD", "MAIL_KEY", "NO"],
    "secrets: [OLD,\n  MAIL_KEY]\n": ["OLD", "MAIL_KEY", "NO"],
    "secrets:\n- OLD  # ours\n": ["OLD", "MAIL_KEY", "NO"],
    "secrets:\n    - MAIL_KEY\n\n": ["MAIL_KEY", "NO"],
    "secrets: {OLD: Why}\n": {"OLD": "Why", "MAIL_KEY": "", "NO": ""},
    "secrets:\n  OLD:\n": {"OLD": None, "MAIL_KEY": "", "NO": ""},
    "secrets:\n  OLD: |\n    Why\n  MAIL_KEY: For mail  # ours\n": {"OLD": "Why\n", "MAIL_KEY": "For mail", "NO": ""},
}
ENV = "# ours\nenv:\n  DEBUG: '1'  # ours\n"
SAVED_AS = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: codecs.BOM_UTF8 + text.encode(),
    lambda text: f"---\n{text}".rstrip("\n").encode(),
]


def test_the_checkouts_own_file_keeps_its_values_and_comments_however_it_is_written():
    for setup, secrets, save, order in product(SETUPS, SECRETS, SAVED_AS, (1, -1)):
        own = save("".join([secrets, ENV, setup][::order]))
        written = sandbox_file_with(own, ["NO", "MAIL_KEY"])
        assert yaml.safe_load(written) == {"env": {"DEBUG": "1"}, "setup": SETUPS[setup], "secrets": SECRETS[secrets]}
        assert written.count("# ours") == own.count(b"# ours")
        assert written.count("\r\n") == (written.count("\n") if b"\r" in own else 0)
        assert sandbox_file_with(written.encode(), ["MAIL_KEY", "NO"]) == written


@pytest.mark.parametrize(
    "own", [None, b"", b"# Soon.", b"---\n", b"{start: go}", b"  start: go\n", b"start: go\n...\n"]
)
def test_a_file_with_no_lines_to_add_to_is_written_whole(own):
    start = {"start": "go"} if b"go" in (own or b"") else {}
    assert yaml.safe_load(sandbox_file_with(own, ["A"])) == start | {"setup": list(defaults.SETUP), "secrets": ["A"]}


@pytest.mark.parametrize("own", [b"- a list", b"env: [", b"\xff\xfe\xfd"])
def test_a_malformed_file_is_refused(own):
    with pytest.raises(ScoringError):
        sandbox_file_with(own, [])
