"""The environment variables that a repository expects, found with no model and without running any of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import PurePosixPath

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.github.repositories import look_up_repository
from pilothouse.github.trees import ListedTree
from pilothouse.projects.feature import Projects
from pilothouse.projects.picking.commits import NOT_WHOLE, Commit, no_such_ref
from pilothouse.projects.picking.env_examples import example_variables
from pilothouse.projects.picking.schemas import Discovery, ExpectedVariable
from pilothouse.projects.secrets.names import LONGEST_NAME, refusal_of
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.boot_spec import VARIABLE_NAME
from pilothouse.sandboxes.databases.discovery import EXAMPLE_FILES, NAME_VARIABLE, URL_VARIABLE
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import ROOT, Sources
from pilothouse.sandboxes.guest.variable_reads import VariableRead, variable_reads
from pilothouse.sandboxes.local.sandbox_file import NAME, SandboxFile, sandbox_file_in

MOST_FILES = 40
MOST_VARIABLES = 500
LONGEST_DESCRIPTION = 300
READ_AT_ONCE = 8
_LIKELIEST_FIRST = (
    r"settings|conf|(^|[/_])env|secret",
    r"(main|app|[aw]sgi|server|factory|extensions|db|database)\.py$",
)
_UNLIKELY = re.compile(r"migrations/|(^|/)(test_[^/]*|tests|conftest|setup)\.py$")
_WORTH_PARSING = re.compile(r"(?i)env|config|settings")
# A sandbox boots the development settings, and runs no script.
_NOT_BOOTED = re.compile(r"(^|[/_])(prod(uction)?|staging|test(s|ing)?|deploy|scripts|commands)[/_.]")

_Mention = tuple[str, VariableRead]


def discover_secrets(projects: Projects, caller: Caller, name: str, ref: str | None) -> Discovery:
    caller.require_any_scope("runs:read", "evals:write")
    repository = look_up_repository(projects.platform, caller, name)
    if not (commit := projects.commits.resolve(caller.tenant_id, repository, ref)):
        raise NotFound(no_such_ref(repository, ref), code="ref_not_found")
    return projects.commits.study(commit, "variables", partial(_discover, commit))


def _discover(commit: Commit, tree: ListedTree) -> Discovery:
    sources, warnings = Sources(tree), [] if tree.is_whole else [NOT_WHOLE]
    try:
        file = sandbox_file_in(sources) or SandboxFile()
    except BootFailed as failure:
        file, warnings = SandboxFile(), [*warnings, str(failure)]
    home, app = _folders_of(sources)
    folders = dict.fromkeys([ROOT, home, app])
    dotenvs = (sources.dotenv(folder / name) for folder in folders for name in (".env", ".flaskenv"))
    given = {*file.env, *(name for values in dotenvs for name, value in values.items() if value)}
    mentions = [(NAME, VariableRead(name, description=text)) for name, text in file.secrets.items()]
    for path in (folder / name for folder in folders for name in EXAMPLE_FILES):
        found = example_variables(sources.text(path))
        mentions += [(str(path), VariableRead(name, description=text)) for name, text in found]
    by_name: dict[str, list[_Mention]] = defaultdict(list)
    for where, read in *mentions, *_in_code(sources, home):
        if len(read.name) <= LONGEST_NAME and re.fullmatch(VARIABLE_NAME, read.name):
            by_name[read.name].append((where, read))
    variables = [_variable(name, each, name in given) for name, each in by_name.items()]
    variables.sort(key=lambda variable: not variable.required)
    if len(variables) > MOST_VARIABLES:
        warnings.append(f"It names {len(variables):,} variables, of which the first {MOST_VARIABLES} are listed.")
    return Discovery(commit=commit.sha, variables=variables[:MOST_VARIABLES], warnings=warnings)


def _folders_of(sources: Sources) -> tuple[PurePosixPath, PurePosixPath]:
    """The Python project's, and the one that the app is run from."""
    try:
        layout = read_layout(sources)
    except Invalid:  # The preflight reports it.
        return ROOT, ROOT
    return layout.project.folder if layout.project else ROOT, layout.folder


def _in_code(sources: Sources, home: PurePosixPath) -> Iterator[_Mention]:
    files = sources.matching(r".+\.py", home, most=MOST_FILES, first=_rank)
    with ThreadPoolExecutor(READ_AT_ONCE) as readers:
        texts = list(readers.map(sources.text, files))
    for file, text in zip(files, texts, strict=True):
        if _WORTH_PARSING.search(text):
            yield from ((str(file), read) for read in variable_reads(sources.python(file)))


def _rank(path: str) -> int:
    ranks = (rank for rank, pattern in enumerate(_LIKELIEST_FIRST) if re.search(pattern, path))
    return len(_LIKELIEST_FIRST) + 1 if _UNLIKELY.search(path) else next(ranks, len(_LIKELIEST_FIRST))


def _variable(name: str, mentions: list[_Mention], is_given: bool) -> ExpectedVariable:
    not_asked = refusal_of(name)
    if not not_asked and (URL_VARIABLE.fullmatch(name) or NAME_VARIABLE.fullmatch(name)):
        not_asked = f"The sandbox points {name} at a database of its own."
    is_needed = any(read.is_required and not _NOT_BOOTED.search(where) for where, read in mentions)
    description = next((read.description for _, read in mentions if read.description), "")
    return ExpectedVariable(
        name=name,
        required=is_needed and not (is_given or not_asked),
        description=storable(description[:LONGEST_DESCRIPTION]) or None,
        sources=list(dict.fromkeys(where for where, _ in mentions)),
        not_asked_because=not_asked,
    )
