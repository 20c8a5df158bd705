"""Writes the routes of docs/api.md from web/openapi.json. With --check it only says whether they are current."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
MARKER = "<!-- `make client` writes the rest of this page. -->\n"
HEAD = "| Route | Does | Query | Body | Reply |\n|---|---|---|---|---|"
NAMES = {"api": "API", "mcp": "MCP", "github": "GitHub", "claude": "Claude", "langfuse": "Langfuse"}

Json = dict[str, Any]


def named(name: str, is_required: bool) -> str:
    return f"**`{name}`**" if is_required else f"`{name}`"


def resolved(document: Json, schema: Json) -> Json:
    schema = next(iter(schema.get("anyOf", [])), schema)
    return document["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def request_fields(document: Json, schema: Json, *, is_outer: bool = True) -> str:
    """With those of an object inside, since many bodies wrap their record in one."""
    fields = []
    for name, field in schema.get("properties", {}).items():
        inner = is_outer and request_fields(document, resolved(document, field), is_outer=False)
        fields.append(named(name, name in schema.get("required", [])) + (f" {{{inner}}}" if inner else ""))
    return ", ".join(fields)


def described(document: Json, message: Json, *, is_request: bool) -> str:
    """By the fields of its JSON form, or else by its media types."""
    content = message.get("content", {})
    schema = resolved(document, content.get("application/json", {}).get("schema", {}))
    names = ", ".join(f"`{name}`" for name in schema.get("properties", {}))
    fields = request_fields(document, schema) if is_request else names
    return fields or ", ".join(content).replace("application/json", "JSON")


def row(document: Json, method: str, path: str, operation: Json) -> str:
    title = " ".join(NAMES.get(word, word) for word in operation["summary"].lower().split())
    does = f"{title[0].upper()}{title[1:]}. {operation.get('description', '')}"
    query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    status, reply = next(iter(operation["responses"].items()))
    cells = [
        f"`{method.upper()} {path}`",
        re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", " ".join(does.split())),
        ", ".join(named(each["name"], each.get("required", False)) for each in query),
        described(document, operation.get("requestBody", {}), is_request=True),
        f"{status} {described(document, reply, is_request=False)}".strip(),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def routes(document: Json) -> str:
    rows = defaultdict(list)
    for path, operations in sorted(document["paths"].items()):
        for method, operation in sorted(operations.items()):
            rows[operation["tags"][0]].append(row(document, method, path, operation))
    tags = sorted(rows, key=str.lower)
    contents = ", ".join(f"[{tag}](#{tag.lower().replace(' ', '-')})" for tag in tags)
    return f"\n{contents}\n" + "".join("\n".join([f"\n## {tag}\n", HEAD, *rows[tag], ""]) for tag in tags)


def main() -> None:
    before = PAGE.read_text("utf-8")
    after = before.partition(MARKER)[0] + MARKER + routes(json.loads((ROOT / "web/openapi.json").read_bytes()))
    if "--check" not in sys.argv:
        PAGE.write_text(after, "utf-8")
    elif after != before:
        sys.exit("docs/api.md is out of date. Run make client.")


if __name__ == "__main__":
    main()
