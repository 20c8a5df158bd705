"""`pilothouse sandbox install`, with the real uv, on packages that the test makes."""

import json
import sys
from importlib.metadata import requires
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

import pilothouse
from tests.support.guests import Guest

pytestmark = pytest.mark.slow

PROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = {}\n'
POETRY = '[tool.poetry.dependencies]\npython = "^3.11"\npilothouse = "^9"\nleft-pad = "^1.0"\n'
POETRY_LOCK = '[[package]]\nname = "left-pad"\nversion = "1.0"\n[[package]]\nname = "pilothouse"\nversion = "9.0"\n'
SHOW = "import left_pad, os, pilothouse; print(left_pad.VERSION, os.path.realpath(pilothouse.__file__))"


def write_wheel(folder, name, version, needs=()):
    module = name.replace("-", "_").lower()
    info = f"{module}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    with ZipFile(folder / f"{module}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{module}.py", f"VERSION = {version!r}")
        wheel.writestr(f"{info}/METADATA", "\n".join(metadata))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Empty stand-ins for what the console requires, and a stranger's package by its name."""
    folder = tmp_path_factory.mktemp("index")
    for requirement in map(Requirement, requires("pilothouse")):
        write_wheel(
            folder, requirement.name, next((s.version for s in requirement.specifier if s.operator == ">="), "1")
        )
    for name, version in [("pilothouse", "9.0"), ("left-pad", "1.0"), ("left-pad", "1.5"), ("fastapi", "0.1")]:
        write_wheel(folder, name, version)
    write_wheel(folder, "plugin", "1.0", ["pilothouse>=9"])
    return {"UV_FIND_LINKS": folder, "UV_OFFLINE": "1", "UV_CACHE_DIR": tmp_path_factory.mktemp("cache")}


CASES = {
    "requirements": ({"requirements.txt": "\ufeffleft-pad==1.0\r\nPilothouse==9.0\r\nplugin\r\n"}, "1.0"),
    "pyproject": ({"backend/pyproject.toml": PROJECT.format(["left-pad", "pilothouse @ git+file:///gone"])}, "1.5"),
    "poetry": ({"pyproject.toml": POETRY, "poetry.lock": POETRY_LOCK}, "1.0"),
    "pipenv": (
        {
            "Pipfile": '[packages]\nleft-pad = "*"\n',
            "Pipfile.lock": json.dumps({"default": {"left-pad": {"version": "==1.0"}}}),
        },
        "1.0",
    ),
    "uv": ({"pyproject.toml": PROJECT.format(["left-pad>=1", "pilothouse"])}, "1.0"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_app_gets_what_it_locked_and_the_running_consoles_own_code(tmp_path, index, case):
    files, version = CASES[case]
    guest = Guest(tmp_path, files, inherited=index)
    if case == "uv":
        guest.run(f"{find_uv_bin()} lock --resolution lowest-direct --python {sys.executable}")
    before = {path: path.stat().st_mtime_ns for path in guest.workspace.app.rglob("*")}
    guest.run("pilothouse sandbox install")
    assert guest.run(f"python -c '{SHOW}'").stdout.split() == [version, str(Path(pilothouse.__file__).resolve())]
    assert not list(guest.workspace.path.glob("venv/lib/*/site-packages/pilothouse.py"))
    assert {path: path.stat().st_mtime_ns for path in guest.workspace.app.rglob("*")} == before


@pytest.mark.parametrize("wanted", ["left-pad==1.0", "left-pad==1.0\npilothouse"])
def test_a_setup_of_its_own_gets_the_running_consoles_code_too(tmp_path, index, wanted):
    guest = Guest(tmp_path, {"requirements.txt": wanted}, inherited=index)
    guest.run("pip install -r requirements.txt && pilothouse sandbox add-console")
    assert guest.run(f"python -c '{SHOW}'").stdout.split() == ["1.0", str(Path(pilothouse.__file__).resolve())]
    assert not list(guest.workspace.path.glob("venv/lib/*/site-packages/pilothouse.py"))


def test_what_cannot_be_installed_is_named(tmp_path, index):
    old = {"requirements.txt": "left-pad", ".python-version": "3.9.18\n"}
    lock = '[[package]]\nname = "fastapi"\nversion = "0.1"\n'
    refusals = {
        "fastapi==0.1": {"pyproject.toml": POETRY, "poetry.lock": lock},
        "asks for Python ==3.9.*, and Pilothouse needs 3.11": old,
        "poetry.lock cannot be read": {"pyproject.toml": POETRY, "poetry.lock": "<<<<<<< HEAD"},
        "There is no pyproject.toml": {"main.py": ""},
    }
    for number, (reason, files) in enumerate(refusals.items()):
        said = (
            Guest(tmp_path / str(number), files, inherited=index).run("pilothouse sandbox install", fails=True).stderr
        )
        assert reason in " ".join(said.split())


@pytest.mark.parametrize(
    ("setup", "is_locked"),
    [
        ("uv venv $VIRTUAL_ENV && uv -q pip install -r requirements.txt", False),
        ("uv venv $VIRTUAL_ENV && uv pip sync requirements.txt", False),
        ("uv sync", False),
        ("uv sync --locked", True),
        ("uv run python -V", True),
    ],
)
def test_a_checkouts_own_uv_never_installs_a_strangers_package_by_our_name(tmp_path, index, setup, is_locked):
    files = {"pyproject.toml": PROJECT.format(["left-pad", "pilothouse"]), "requirements.txt": "left-pad\npilothouse\n"}
    guest = Guest(tmp_path, files, inherited=index)
    if is_locked:
        guest.run(f"{find_uv_bin()} lock")
    guest.run(setup)
    assert not list(guest.workspace.path.glob("venv/lib/*/site-packages/pilothouse.py"))
    guest.run("uv run python -c 'import left_pad, pilothouse.core' && ! uv lock")
