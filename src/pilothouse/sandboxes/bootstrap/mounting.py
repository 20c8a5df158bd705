"""The lines that mount the console, and the module that makes it."""

import ast
import re
from pathlib import PurePosixPath

from pilothouse.core.errors import Invalid
from pilothouse.core.in_sandbox import TOOLS_FOLDER
from pilothouse.sandboxes.bootstrap.edits import Document, Edit
from pilothouse.sandboxes.bootstrap.sites import Site
from pilothouse.sandboxes.guest.sources import Sources

MOUNT_PATH = "/pilothouse"
MODULE = "pilothouse_console"
MAKES_CONSOLE = re.compile(r"^[^#\n]*\b(?:Pilothouse|LazyConsole)\(", re.MULTILINE)
_IMPORT = "from pilothouse import LazyConsole\n"
_CONSOLE = f'LazyConsole(".{MODULE}:console")'
_LINES = {
    "mount": '{app}.mount("{at}", {console})\n',
    "flask": "{app}.wsgi_app = {console}.wrap_wsgi({app}.wsgi_app)\n",
    "wsgi": "{app} = {console}.wrap_wsgi({app})\n",
    "asgi": "{app} = {console}.wrap_asgi({app})\n",
}
_IF_INSTALLED = (
    "try:\n{unit}{importing}except ImportError:  # Where it is not installed, the app runs without its console.\n"
    "{unit}pass\nelse:\n{unit}{line}"
)
_MODULE_TEXT = '''"""The Pilothouse console at {at}. It is loaded by the first request for it."""

from pathlib import Path

from pilothouse import {names}

{making}
console.load_tools(Path(__file__).parent / "{tools}")
'''
_FOR_SUPERUSERS = """# Signed-in superusers get in, and so do the console's own API keys. Nobody else does.
console = Pilothouse(auth=django_auth(lambda request: request.user.is_superuser))"""
_FOR_KEYS = """# Only the console's own API keys get in, and it starts with none. To let people in,
# make `auth` a function that takes the request and returns the signed-in user, or None.
console = Pilothouse(auth=KeysOnly())"""


def mounted(sources: Sources, site: Site, *, is_installed: bool) -> Edit:
    """Unless every install is sure to have the package, the app must start without it."""
    file, statement = Document.read(sources, site.file), site.statement
    lines, last = file.lines, statement.end_lineno or statement.lineno
    indent = lines[statement.lineno - 1][: statement.col_offset]
    if indent.strip():
        raise Invalid(f"The app is made in the middle of line {statement.lineno} of {site.file}. Give it its own line.")
    text = _LINES[site.way].format(app=site.name, at=MOUNT_PATH, console=_CONSOLE)
    if not is_installed:
        unit = "\t" if re.search(r"^\t", file.text, re.MULTILINE) else "    "
        text = _IF_INSTALLED.format(unit=unit, importing=_IMPORT, line=text)
    gap = "" if isinstance(statement, ast.Assign | ast.AnnAssign) else "\n\n"
    file = file.after_line(last, gap + "".join(indent + line for line in text.splitlines(keepends=True)))
    if is_installed:
        file = file.after_line(_import_line(sources.python(site.file), statement), _IMPORT)
    return file.as_edit()


def console_module(sources: Sources, site: Site, above: int, *, for_superusers: bool) -> Edit:
    text = _MODULE_TEXT.format(
        at=MOUNT_PATH,
        names="Pilothouse, django_auth" if for_superusers else "KeysOnly, Pilothouse",
        making=_FOR_SUPERUSERS if for_superusers else _FOR_KEYS,
        tools="../" * (len(site.file.parent.parts) + above) + TOOLS_FOLDER,
    )
    return Edit(module_beside(site), None, text.replace("\n", Document.read(sources, site.file).newline).encode())


def module_beside(site: Site) -> PurePosixPath:
    return site.file.with_name(f"{MODULE}.py")


def has_superusers(sources: Sources, folder: PurePosixPath) -> bool:
    """Django's admin needs sessions and `is_superuser`, and already shows such a user everything."""
    files = sources.matching(r"settings\.py", folder, most=2)
    files += sources.matching(r"(base|common|defaults?|__init__)\.py", folder, inside="settings", most=3)
    return any(re.search(r"""^[^#\n]*["']django\.contrib\.admin["'.]""", sources.text(f), re.MULTILINE) for f in files)


def _import_line(module: ast.Module, before: ast.stmt) -> int:
    """After the framework's imports, which is about where a sorter would put it."""
    earlier = [each for each in module.body if (each.end_lineno or 0) < before.lineno]
    imports = [each for each in earlier if isinstance(each, ast.Import | ast.ImportFrom)]
    frameworks = [each for each in imports if re.match(r"\w+ (django|fastapi|flask)", ast.unparse(each))]
    anchors = frameworks or imports or earlier
    return (anchors[-1].end_lineno or 0) if anchors else 0
