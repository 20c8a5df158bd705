import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilothouse.projects.picking.env_examples import example_variables
from pilothouse.sandboxes.guest.variable_reads import variable_reads
from tests.support.sandboxes import TINY_BOOT, commit, new_repository

EXAMPLE = """# ---- Payments ----

# From the dashboard,
# in test mode
STRIPE_KEY=made-up-example-value
export  MAIL_PASSWORD="a # b"
# RETIRED=made-up-old-value
GREETING = 'Hello' # Shown on the front page
CERTIFICATE="first line
INSIDE=not a variable"
DATABASE_URL=postgres:///shop
just some words
BROKEN="never closed
"""
SETTINGS = """
import os
PAYMENTS = os.environ["STRIPE_KEY"]
REGION, GIVEN, IN_YAML = os.environ["REGION"], os.environ["GIVEN"], os.environ["IN_YAML"]
DATABASE = os.environ["SQLALCHEMY_DATABASE_URI"]
open("it-ran", "w")
"""


def discover(http, repository, **query):
    return http.get("/api/projects/discover_secrets", params={"repository": str(repository), **query})


def test_variables_come_from_examples_sandbox_yml_and_code(operator, tmp_path):
    declared = "env: {IN_YAML: x}\nsecrets:\n  SEARCH_KEY: Read-only key\n  REGION:\n"
    files = {
        ".env.example": "\ufeff" + EXAMPLE.replace("\n", "\r\n"),
        ".env.sample": "SAMPLED=",
        ".env": "GIVEN=yes",
        ".pilothouse/sandbox.yml": TINY_BOOT + declared,
        "shop/settings/base.py": SETTINGS,
        "shop/settings/production.py": "BUCKET = env('BUCKET')",
        "tests/test_it.py": "os.environ['OF_TESTS']",
    }
    repository = new_repository(tmp_path / "shop", files)
    reply = discover(operator, repository)
    found = {each["name"]: each for each in reply.json()["variables"]}
    assert {name: each["description"] for name, each in found.items() if not each["not_asked_because"]} == {
        "STRIPE_KEY": "From the dashboard, in test mode",
        "SEARCH_KEY": "Read-only key",
        "GREETING": "Shown on the front page",
        **dict.fromkeys(["REGION", "MAIL_PASSWORD", "CERTIFICATE", "BROKEN", "SAMPLED", "GIVEN", "IN_YAML", "BUCKET"]),
    }
    assert [name for name, each in found.items() if each["required"]] == ["REGION", "STRIPE_KEY"]
    left_to_the_sandbox = [name for name, each in found.items() if each["not_asked_because"]]
    assert left_to_the_sandbox == ["DATABASE_URL", "SQLALCHEMY_DATABASE_URI", "PORT"]
    assert found["STRIPE_KEY"]["sources"] == [".env.example", "shop/settings/base.py"]
    assert "made-up" not in reply.text
    assert not (repository / "it-ran").exists()
    assert discover(operator, repository, ref="nowhere").status_code == 404

    gone = dict.fromkeys(files)
    commit(repository, gone | {".pilothouse/sandbox.yml": "secrets: [ONE, TWO]"})
    assert [each["name"] for each in discover(operator, repository).json()["variables"]] == ["ONE", "TWO", "PORT"]
    commit(repository, {".pilothouse/sandbox.yml": "secrets: [ONE", "pyproject.toml": "[", ".env.example": "A="})
    broken = discover(operator, repository).json()
    assert [each["name"] for each in broken["variables"]] == ["A", "PORT"]
    assert "sandbox.yml is malformed" in broken["warnings"][0]


@pytest.mark.parametrize(
    ("code", "required", "optional"),
    [
        ("os.environ['A'], environ['B'], os.getenv('C'), os.environ.get('d', 1), getenv(key='E')", "A B", "C d E"),
        ("os.environ.setdefault('A', 'x'); os.environ['A']; os.environ['B'] = '1'; os.environ['B']", "", "A B"),
        ("if 'A' in os.environ: os.environ['A']\nb = os.environ['B'] if os.getenv('B') else 1", "", "A B"),
        ("try: os.environ['A']\nexcept KeyError: pass\ntry: os.environ['B']\nexcept KeyError: raise Stop", "B", "A"),
        ("request.environ['A'], request.environ.get('B'), app.config['C'], app.config.get('D'), env[name]", "", ""),
        ("app.jinja_env.get_template('A.html'), os.environ[name], get_env_variable('B'), envelope('C')", "", "B"),
        ("env('A'), env.int('B'), env.bool('C', False), env('D', default=None), env.list('E', int)", "A B E", "C D"),
        ("env = environ.Env(A=(bool, False), B=str); env('A'), env('B'), env.cache()", "B CACHE_URL", "A"),
        ("env.prefix = 'APP_'\nenv('A'), os.getenv('B')", "APP_A", "B"),
        ("config('A', cast=Secret), config('B', default='')", "A", "B"),
        ("x = os.getenv('A', " + "+".join(["'a'"] * 900) + ")", "", "A"),
        (
            """
class Mail(BaseModel):
    host: str
class Base(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="app_")
    a: str
    b: int = 1
    mail: Mail
    kinds: ClassVar[list]
    _own: str
class Config(Base):
    c: str = Field(..., description="x")
    d: list = Field(default_factory=list)
    e: Annotated[str, Field(validation_alias=AliasChoices("E", "OLD_E"))]
    f: str | None = Field(None, alias="F")
class UserSettings(BaseModel):
    theme: str
class NewUserSettings(UserSettings):
    colour: str
""",
            "APP_A APP_C E",
            "APP_B APP_D F",
        ),
    ],
    ids=lambda value: value.strip()[:20],
)
def test_a_read_with_no_default_is_required(code, required, optional):
    found = {(read.name, read.is_required) for read in variable_reads(ast.parse(code))}
    assert found == {(name, True) for name in required.split()} | {(name, False) for name in optional.split()}


LINES = st.tuples(
    st.sampled_from(["", "\n", "# A comment with ' and =\n", "  ", "\t"]),
    st.sampled_from(["", "export "]),
    st.sampled_from(["=", " = "]),
    st.sampled_from(["", "plain", "two words", "'a # b'", '"x=\\"y\\""', '"one\nTWO=2"', "x # note", "${OTHER}"]),
)


@settings(max_examples=50)
@given(st.lists(LINES, max_size=6), st.sampled_from(["\n", "\r\n", "\r"]))
def test_an_example_names_the_same_variables_however_it_is_written(lines, newline):
    written = (f"{before}{export}V{at}{equals}{value}" for at, (before, export, equals, value) in enumerate(lines))
    text = "\n".join(written).replace("\n", newline)
    assert [name for name, _ in example_variables(text)] == [f"V{at}" for at in range(len(lines))]
