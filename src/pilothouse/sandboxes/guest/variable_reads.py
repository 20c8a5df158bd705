"""Where a module reads environment variables: `os`, pydantic-settings, django-environ and libraries like it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pilothouse.sandboxes.guest.sources import called_name

_OS_READER = re.compile(r"(os\.)?(getenv|environ\.(get|pop|setdefault))")
# django-environ, environs, python-decouple and Starlette raise where no default is given.
_STRICT_READER = re.compile(r"(\w+\.)?(\w*_)?(env|ENV)(\.(?!get$)\w+)?|(decouple\.)?config")
_HELPER = re.compile(r"(?i)(.*[._])?(get)?env(iron|var)?([._].*)?")
_REQUESTS_OWN = re.compile(r".*(request|self|jinja).*")
_USUAL_NAMES = {
    **dict.fromkeys(("dj_database_url.config", "env.db", "env.db_url"), "DATABASE_URL"),
    **dict.fromkeys(("env.cache", "env.cache_url"), "CACHE_URL"),
    **dict.fromkeys(("env.email", "env.email_url"), "EMAIL_URL"),
    "env.search_url": "SEARCH_URL",
}
_CASTS = ("str", "bool", "int", "float", "list", "tuple", "dict", "Secret")


@dataclass(frozen=True)
class VariableRead:
    name: str
    # What its default spells. Of a URL that is computed, the scheme alone.
    default: str = ""
    # The module fails without it.
    is_required: bool = False
    description: str = ""


def variable_reads(module: ast.Module) -> list[VariableRead]:
    nodes = list(ast.walk(module))
    assignments = [node for node in module.body if isinstance(node, ast.Assign)]
    constants = {_dotted(node.targets[0]): node.value for node in assignments}
    prefix, seen_to = _spelled(constants.get("env.prefix")), set(_seen_to(nodes))
    reads = [*_settings_fields(nodes), *_fallbacks(nodes, prefix)]
    reads += filter(None, (_read_by(node, constants, prefix) for node in nodes))
    return [replace(read, is_required=False) if read.name.removeprefix(prefix) in seen_to else read for read in reads]


def _read_by(node: ast.AST, constants: dict[str, ast.expr], prefix: str) -> VariableRead | None:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load) and _is_environ(node.value):
        return VariableRead(name, is_required=True) if (name := _literal(node.slice)) else None
    if not isinstance(node, ast.Call):
        return None
    function, named = _dotted(node.func), {each.arg: each.value for each in node.keywords}
    given = next(iter(node.args), None) or named.get("var") or named.get("env") or named.get("key")
    name = _literal(given) if given else _USUAL_NAMES.get(function, "")
    is_strict = bool(_STRICT_READER.fullmatch(function))
    is_likely = is_strict or function in _USUAL_NAMES or _HELPER.fullmatch(function)
    is_read = _OS_READER.fullmatch(function) or (is_likely and name.isupper() and not _REQUESTS_OWN.fullmatch(function))
    if not (name and is_read):
        return None
    default = named.get("default") or next((each for each in node.args[1:] if _dotted(each) not in _CASTS), None)
    spelled = _spelled(constants.get(default.id) if isinstance(default, ast.Name) else default)
    return VariableRead(prefix + name if is_strict else name, spelled, is_strict and default is None)


def _fallbacks(nodes: list[ast.AST], prefix: str) -> Iterator[VariableRead]:
    """`os.getenv("NAME") or "this"`."""
    for node in nodes:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
            reads = (_read_by(each, {}, prefix) for each in ast.walk(node.values[0]))
            if read := next(filter(None, reads), None):
                yield VariableRead(read.name, _spelled(node.values[-1]))


def _seen_to(nodes: list[ast.AST]) -> Iterator[str]:
    """The names that the module sets, tests for, or gives a default apart from where it reads them."""
    for node in nodes:
        match node:
            case ast.Subscript(ctx=ast.Store()) if _is_environ(node.value):
                yield _literal(node.slice)
            case ast.Call(args=[first, *_]) if _dotted(node.func).endswith("environ.setdefault"):
                yield _literal(first)
            case ast.Call() if called_name(node) in ("Env", "FileAwareEnv"):
                yield from (each.arg or "" for each in node.keywords if isinstance(each.value, ast.Tuple))
            case ast.If(body=[*body]) if not any(isinstance(each, ast.Raise) for each in body):
                yield from _optional_in(node.test)
            case ast.IfExp():
                yield from _optional_in(node.test)
            case ast.Try(handlers=[first, *_]) if not isinstance(first.body[-1], ast.Raise):
                yield from (_literal(each) for statement in node.body for each in ast.walk(statement))


def _optional_in(test: ast.expr) -> Iterator[str]:
    for node in ast.walk(test):
        if isinstance(node, ast.Compare) and _is_environ(node.comparators[0]):
            yield _literal(node.left)
        elif (read := _read_by(node, {}, "")) and not read.is_required:
            yield read.name


def _settings_fields(nodes: list[ast.AST]) -> Iterator[VariableRead]:
    """Of pydantic-settings, which reads each field from the variable of its name."""
    classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
    groups = {name for name, each in classes.items() if any(_dotted(base).endswith("Model") for base in each.bases)}
    prefixes: dict[str, str] = {}
    for name, each in classes.items():
        for base in map(_dotted, each.bases):
            if base in prefixes or (base.endswith("Settings") and (base not in classes or base == name)):
                prefixes[name] = next(_prefixes_in(each), prefixes.get(base, ""))
    for name, prefix in prefixes.items():
        for field in classes[name].body:
            if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name):
                types = {_dotted(each).rpartition(".")[2] for each in ast.walk(field.annotation)}
                is_field = not field.target.id.startswith(("_", "model_config")) and "ClassVar" not in types
                if is_field and types.isdisjoint({*groups, *prefixes}):
                    yield _field(field, prefix + field.target.id, types)


def _prefixes_in(settings: ast.ClassDef) -> Iterator[str]:
    for node in ast.walk(settings):
        match node:
            case ast.keyword(arg="env_prefix") | ast.Assign(targets=[ast.Name(id="env_prefix")]):
                yield _literal(node.value)
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                yield from (_literal(value) for key, value in pairs if _literal(key) == "env_prefix")


def _field(field: ast.AnnAssign, name: str, types: set[str]) -> VariableRead:
    calls = (each for each in (field.value, *ast.walk(field.annotation)) if isinstance(each, ast.Call))
    call = next((each for each in calls if called_name(each) == "Field"), None)
    named = {each.arg: each.value for each in call.keywords} if call else {}
    default = field.value
    if call and default in (call, None):
        default = next(iter(call.args), named.get("default") or named.get("default_factory"))
    if alias := named.get("validation_alias") or named.get("alias") or named.get("env"):
        name = next(filter(None, map(_literal, ast.walk(alias))), name)
    is_required = default is None or (isinstance(default, ast.Constant) and default.value is Ellipsis)
    # The type says what kind of database it is, where no default does.
    implied = "postgresql://localhost" if "PostgresDsn" in types else ""
    spelled = "" if is_required else _spelled(default)
    return VariableRead(name.upper(), spelled or implied, is_required, _literal(named.get("description")))


def _is_environ(node: ast.AST) -> bool:
    return _dotted(node) in ("os.environ", "environ")


def _dotted(node: ast.AST) -> str:
    """`os.environ`. Empty for any other kind of expression."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def _literal(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _spelled(node: ast.AST | None) -> str:
    if isinstance(node, ast.Constant):
        return "" if node.value is None else str(node.value)
    texts = [each for each in ast.walk(node) if isinstance(each, ast.Constant)] if node else []
    texts.sort(key=lambda each: (each.lineno, each.col_offset))
    return next((found[0] for each in texts if (found := re.search(r"[\w+]{1,40}://", _literal(each)))), "")
