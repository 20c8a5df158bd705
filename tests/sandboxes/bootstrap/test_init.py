"""`pilothouse init`, and the preflight that judges the same change."""

import ast
import json
import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer import Typer
from typer.testing import CliRunner

from pilothouse import __version__
from pilothouse.cli.init import init as init_command
from pilothouse.sandboxes.bootstrap import origin
from pilothouse.sandboxes.bootstrap.preflight import preflight
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.sandbox_file import parse_sandbox_file
from tests.sandboxes.bootstrap.layouts import FULL_STACK, LAYOUTS, ONE_FILE, POETRY, read_files, write_files

PINNED = f"pilothouse=={__version__}"
FROM_GIT = "pilothouse @ git+ssh://git@example.com/team/pilothouse.git@v1"
FLASK = ONE_FILE | {"requirements.txt": "flask\n"}
COMMAND = Typer()
COMMAND.command()(init_command)


def init(folder, *flags, typed=None):
    return CliRunner().invoke(COMMAND, [str(folder), *flags], input=typed)


def report_on(folder):
    return preflight(Sources(FolderTree(folder)))


def after_init(folder, files, *flags):
    result = init(write_files(folder, files), "--yes", *flags)
    assert result.exit_code == 0, result.exception
    return {name: content.decode(errors="replace") for name, content in read_files(folder).items()}


def is_within(part, whole):
    rest = iter(whole)
    return all(byte in rest for byte in part)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_only_inserts_and_each_file_keeps_its_form(tmp_path, layout):
    files, paths = LAYOUTS[layout]
    plain = write_files(tmp_path / "plain", files)
    report = report_on(plain)
    assert (report.verdict, report.paths) == ("bootstrap", paths)
    changed = after_init(plain, files)
    assert {name for name, text in changed.items() if text != files.get(name)} == set(paths)
    assert all(is_within(text, changed[name]) for name, text in files.items())
    assert all(ast.parse(changed[name]) for name in paths if name.endswith(".py"))
    assert (report_on(plain).verdict, report_on(plain).paths) == ("supported", paths)
    assert after_init(plain, {}) == changed

    def from_windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    windows = after_init(tmp_path / "windows", {name: from_windows(text) for name, text in files.items()})
    for name in paths[1:]:
        assert windows[name] == from_windows(changed[name])


def test_other_encodings_and_newer_syntax_survive(tmp_path):
    app = "# coding: latin-1\n# caf\xe9\nfrom flask import Flask\ndef later[T](): ?\n"
    app += "app = Flask(__name__)\n@app.get('/')\n"
    after_init(tmp_path, {"app.py": app.encode("latin-1"), "requirements.txt": "flask\r\n".encode("utf-16")})
    files = read_files(tmp_path)
    assert files["requirements.txt"].decode("utf-16") == f"flask\r\n{PINNED}\r\n"
    assert b"# caf\xe9\n" in files["app.py"]
    assert b"app = Flask(__name__)\napp.wsgi_app = LazyConsole(" in files["app.py"]


def test_the_diff_comes_first_and_nothing_is_written_unasked(tmp_path):
    before = read_files(write_files(tmp_path, FLASK))
    for flags, typed, succeeds in (["--dry-run"], None, True), ([], "", False), ([], "n\n", False):
        result = init(tmp_path, *flags, typed=typed)
        assert (f"+{PINNED}\n" in result.stdout, result.exit_code == 0) == (True, succeeds)
        assert read_files(tmp_path) == before
    (tmp_path / "pilothouse_console.py").symlink_to("elsewhere.py")
    assert "is a link" in str(init(tmp_path, "--yes").exception)
    assert read_files(tmp_path) == before
    (tmp_path / "pilothouse_console.py").unlink()
    assert "401" in init(tmp_path, typed="y\n").stderr
    assert "auth=KeysOnly()" in (tmp_path / "pilothouse_console.py").read_text()


def test_a_console_that_was_mounted_by_hand_is_left_alone(tmp_path):
    files = FLASK | {"requirements.txt": "flask\npilothouse\n", "ops/deep/er/hook.py": "c = Pilothouse(auth=staff)\n"}
    assert after_init(tmp_path / "mounted", files) == files
    traces_only = after_init(tmp_path / "tracing", FLASK | {"requirements.txt": "flask\npilothouse\n"})
    assert (traces_only["requirements.txt"], "LazyConsole(" in traces_only["app.py"]) == ("flask\npilothouse\n", True)


def test_each_manager_gets_the_requirement_in_its_own_notation(tmp_path):
    def read(name, files, file):
        return tomllib.loads(after_init(tmp_path / name, files, "--requirement", FROM_GIT)[file])

    standard = read("uv", FULL_STACK, "backend/pyproject.toml")
    assert standard["project"]["dependencies"][2:] == [f"{FROM_GIT} ; python_version >= '3.11'"]
    assert standard["tool"]["hatch"]["metadata"] == {"allow-direct-references": True}
    assert "Run `uv lock`" in init(write_files(tmp_path / "advice", FULL_STACK), "--yes").stderr
    source = {"git": "ssh://git@example.com/team/pilothouse.git"}
    poetry = read("poetry", POETRY, "pyproject.toml")["tool"]["poetry"]
    assert poetry["dependencies"]["pilothouse"] == source | {"rev": "v1"}
    assert read("pipenv", LAYOUTS["pipenv"][0], "Pipfile")["packages"]["pilothouse"] == source | {"ref": "v1"}


def test_the_mount_is_guarded_wherever_an_install_may_lack_the_package(tmp_path):
    project = ONE_FILE | {"pyproject.toml": '[project]\ndependencies = ["flask"]\n'}
    others = {"": False, "uv.lock": True, "requirements.txt": True, "requirements-dev.txt": False}
    for name, is_guarded in others.items():
        changed = after_init(tmp_path / f"with-{name}", project | {name or "README": ""})
        assert ("except ImportError" in changed["app.py"]) == is_guarded


@pytest.mark.parametrize(
    ("installed", "named"),
    [
        (None, PINNED),
        ({"url": "file:///work", "dir_info": {"editable": True}}, PINNED),
        ({"url": "file:///work", "vcs_info": {"vcs": "git", "commit_id": "ab12"}}, PINNED),
        ({"url": "https://example.com/p", "vcs_info": {"vcs": "git", "commit_id": "ab12"}}, "example.com/p@ab12"),
    ],
)
def test_it_names_where_this_console_came_from(tmp_path, monkeypatch, installed, named):
    record = SimpleNamespace(read_text=lambda name: installed and json.dumps(installed))
    monkeypatch.setattr(origin, "distribution", lambda name: record)
    assert after_init(tmp_path, FLASK)["requirements.txt"].endswith(f"{named}\n")


def test_a_path_a_password_or_another_package_is_never_written(tmp_path):
    before = read_files(write_files(tmp_path, FLASK))
    urls = [
        "file:///work",
        "git+file:///work",
        "git+https://made-up@example.com/p",
        "git+ssh://a:made-up@example.com/p",
    ]
    for requirement in "../work", "flask==3", "pilothouse", f"{PINNED}\n-e .", *(f"pilothouse @ {url}" for url in urls):
        message = str(init(tmp_path, "--yes", "--requirement", requirement).exception)
        assert ("PILOTHOUSE_BOOTSTRAP_REQUIREMENT" in message, "made-up" in message) == (True, False)
    assert read_files(tmp_path) == before


def test_what_cannot_be_worked_out_gets_a_reason_and_a_file_to_start_from(tmp_path):
    old_lock = '[[package]]\nname = "FastAPI"\nversion = "0.99.1"\n'
    refusals = {
        "not a Python app": {"package.json": "{}"},
        "No app was found": FLASK | {"app.py": "def create_app(name):\n    return Flask(name)\n"},
        "keeps its app in no variable": FLASK | {"app.py": "def create_app():\n    return Flask('a')\n"},
        "in the middle of line 1": FLASK | {"app.py": "import flask; app = flask.Flask('a')\n"},
        "has no wsgi.py": {"manage.py": "import django"},
        "asks for Python ==3.9.*": FLASK | {".python-version": "3.9.18\n"},
        "poetry.lock locks fastapi 0.99.1 (Pilothouse needs >=": POETRY | {"poetry.lock": old_lock},
        "locks sqlalchemy 1.4.0": FLASK | {"requirements.txt": "flask\nSQLAlchemy==1.4.0  # Old.\n"},
        "poetry.lock cannot be read": POETRY | {"poetry.lock": "<<<<<<< HEAD"},
        "pyproject.toml is not valid TOML": FLASK | {"pyproject.toml": "[project"},
        "no plain list": ONE_FILE | {"setup.py": "setup(install_requires=read('flask'))"},
    }
    for number, (reason, files) in enumerate(refusals.items()):
        folder = write_files(tmp_path / str(number), files)
        before, report, result = read_files(folder), report_on(folder), init(folder, "--yes")
        assert (report.verdict, reason in report.reason) == ("unsupported", True), report.reason
        assert reason in str(result.exception)
        assert read_files(folder) == before
        if "lock" in reason or "Python ==" in reason:
            assert (report.sandbox_yml, result.stdout) == (None, "")
            continue
        starter = parse_sandbox_file("sandbox.yml", result.stdout.encode())
        assert all([starter.setup, starter.manifest, starter.start])
        assert report_on(write_files(folder, {".pilothouse/sandbox.yml": report.sandbox_yml})).verdict == "supported"


GAPS = st.sampled_from(["", " ", "\n", "\n    ", ' # A "note" ].\n', "\n\n\t"])
ITEMS = st.sampled_from(['"flask"', "'a[b,c]>=1'", '''"d; os_name == 'x]#'"''', '"""e"""'])


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(items=st.lists(st.tuples(GAPS, ITEMS, GAPS), max_size=3), comma=st.booleans(), end=GAPS)
def test_any_list_of_dependencies_gains_just_one(tmp_path_factory, items, comma, end):
    listed = ",".join(map("".join, items)) + ("," if comma and items else "") + end
    text = (
        f'[tool.x]\ndependencies = []\nnote = """\n[project]\n"""\n[ project ]\ndependencies = [{listed}]\nname = "a"'
    )
    expected = tomllib.loads(text)
    expected["project"]["dependencies"].append(PINNED)
    changed = after_init(tmp_path_factory.mktemp("list"), ONE_FILE | {"pyproject.toml": text})
    assert tomllib.loads(changed["pyproject.toml"]) == expected
