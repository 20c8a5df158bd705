"""How repositories are laid out, read without running them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.requirements import specifier
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from tests.support.guests import django_app

FASTAPI = "from fastapi import FastAPI\napp = FastAPI()\n"
FACTORY = "from flask import Flask\ndef create_app(config=None):\n    app = Flask(__name__)\n    return app\n"
PROJECT = '[project]\nname = "x"\ndependencies = ["FastAPI[standard]>=0.1"]\n'
POETRY = '[tool.poetry.dependencies]\npython = "^3.11"\nFlask = {version = "^3", extras = ["async"]}\n'


class Files:
    def __init__(self, files):
        self.files, self.reads = files, 0

    def paths(self):
        return list(self.files)

    def read(self, path):
        self.reads += 1
        content = self.files[path]
        return content if isinstance(content, bytes) else content.encode()


LAYOUTS = {
    "flat": ({"requirements.txt": "fastapi", "main.py": FASTAPI}, "fastapi requirements . . main:app"),
    "saved on Windows": (
        {"requirements.txt": "Flask==3\r\n".encode("utf-16"), "app.py": f"\ufeff{FACTORY}".replace("\n", "\r\n")},
        "flask requirements . . app:create_app()",
    ),
    "src": (
        {"pyproject.toml": PROJECT, "uv.lock": "", "src/shop/__init__.py": "", "src/shop/main.py": FASTAPI},
        "fastapi uv . src shop.main:app",
    ),
    "backend in a uv workspace": (
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["backend"]',
            "uv.lock": "",
            "backend/pyproject.toml": PROJECT,
            "backend/app/__init__.py": "",
            "backend/app/main.py": FASTAPI,
            "backend/app/api/main.py": "router = APIRouter()",
            "backend/tests/app.py": FASTAPI,
        },
        "fastapi uv backend backend app.main:app",
    ),
    "no __init__": (
        {"pyproject.toml": PROJECT, "app/main.py": f"from app.db import x\n{FASTAPI}"},
        "fastapi pyproject . . app.main:app",
    ),
    "a factory, with Poetry": (
        {"pyproject.toml": POETRY, "poetry.lock": "", "blog/__init__.py": FACTORY, "manage.py": "import click"},
        "flask poetry . . blog:create_app()",
    ),
    "a factory that a script calls": (
        {"Pipfile": '[packages]\nflask = "*"', "blog/__init__.py": FACTORY, "microblog.py": "app = create_app()"},
        "flask pipenv . . microblog:app",
    ),
    "the app that mounts the console": (
        {"requirements.txt": "fastapi", "main.py": FASTAPI, "staff.py": f"{FASTAPI}app.mount('/pilothouse', c)"},
        "fastapi requirements . . staff:app",
    ),
    "newer syntax": (
        {"pyproject.toml": PROJECT, "main.py": f"def first[T](a: T) -> T:\n    return t'{{a}}'\n{FASTAPI}"},
        "fastapi pyproject . . main:app",
    ),
    "split settings": (
        django_app({}, "server/") | {"server/site_config/asgi.py": "application = get_asgi_application()"},
        "django requirements server server site_config.wsgi:application",
    ),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_app_is_found(files, expected):
    layout = read_layout(Sources(Files(files)))
    found = [layout.framework, layout.project.manager, layout.folder, layout.entry.import_root, layout.entry.target]
    assert " ".join(map(str, found)) == expected
    assert layout.framework in layout.project.dependencies
    assert layout.django_settings == ("site_config.settings.local" if layout.framework == "django" else None)


def test_a_large_repository_takes_few_reads_and_a_link_leads_nowhere(tmp_path):
    many = {f"part{n}/{name}": "" for n in range(2000) for name in ("main.py", "requirements.txt", "manage.py")}
    files = Files({"pyproject.toml": PROJECT, "main.py": FASTAPI} | many)
    assert read_layout(Sources(files)).entry.target == "main:app"
    assert files.reads < 50

    (tmp_path / "outside.py").write_text(FASTAPI)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.py").symlink_to(tmp_path / "outside.py")
    (tmp_path / "app/up").symlink_to(tmp_path)
    assert read_layout(Sources(FolderTree(tmp_path / "app"))).entry is None
    template = Files({"requirements.txt": "flask", "template/pyproject.toml": "{{ name }}"})
    assert read_layout(Sources(template)).framework == "flask"
    with pytest.raises(Invalid, match=r"pyproject\.toml is not valid TOML: Expected"):
        read_layout(Sources(Files({"pyproject.toml": "[project"})))


def test_poetrys_constraints_become_standard_ones():
    written = ["^1.2.3", "^0.2.3", "^0.0.3", "^0", "~1.2.3", "~1", "1.2.*", "*", ">= 1.2 < 2", "~=1.4", "^1 || ^2"]
    expected = ">=1.2.3,<2 >=0.2.3,<0.3 >=0.0.3,<0.0.4 >=0,<1 >=1.2.3,<1.3 >=1,<2 ==1.2.*  >=1.2,<2 ~=1.4 >=2,<3"
    assert " ".join(map(specifier, written)) == expected


@settings(max_examples=40)
@given(st.sampled_from(["^", "~", ""]), st.lists(st.integers(0, 12), min_size=1, max_size=3))
def test_a_constraint_admits_its_own_version_and_not_the_next_major(operator, release):
    version = ".".join(map(str, release))
    bounds = SpecifierSet(specifier(operator + version))
    assert (version in bounds, str(release[0] + 1) in bounds) == (True, False)
