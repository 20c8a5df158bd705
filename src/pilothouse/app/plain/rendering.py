"""The templates, loaded once."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pilothouse.app.plain.formats import FILTERS

FOLDER = Path(__file__).parent
STYLESHEET = (FOLDER / "plain.css").read_bytes()


def _without(values: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in values.items() if name not in names}


templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(FILTERS)
templates.globals["without"] = _without
