"""The toolbox as a model sees it: each tool's name, description and parameters."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pilothouse.access.platform import Platform
from pilothouse.core.errors import PilothouseError
from pilothouse.runs.toolbox import arithmetic, web
from pilothouse.runs.toolbox.cache import Result, ResultCache
from pilothouse.runs.toolbox.memory import recall, remember
from pilothouse.runs.toolbox.schemas import MAX_CATEGORY, MAX_CONTENT, MemoryQuery, NewMemory
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError, Toolset

Arguments = dict[str, Any]

RECALLED_BY_DEFAULT = 20
RENDER_UI = """Show the user visual blocks in the conversation. Do not repeat their content in your reply. \
Each block is an object with a `type` and that type's fields:
- card {title, body, image_url, footer}
- stat {label, value, delta, tone: positive|negative|neutral}
- stats {items: [stat fields]}
- table {columns: [heading], rows: [[cell]]}
- chart {chart: bar|line|area|pie, title, x: the key of the labels, series: [keys of numbers], data: [object]}
- list {title, items: [text], ordered}
- progress {label, value: 0-100}
- form {title, submit: the button's text, fields: [{name, label, type: text|textarea|number|select|checkbox, \
options, placeholder, required}]}
- choices {prompt, options: [text]}
- image {url, alt, caption}
- callout {tone: info|success|warning|danger, title, body}
- code {language, code}
The answer to a form or choices comes as the user's next message, so end your turn after showing one.
Example block: {"type":"chart","chart":"bar","x":"month","series":["sales"],"data":[{"month":"May","sales":12}]}"""


def toolbox(platform: Platform) -> list[Toolset]:
    cached = partial(_cached_tool, ResultCache())
    fetch = cached(
        "fetch_url",
        f"Fetch a public http or https address. Returns its status and the first {web.MAX_PAGE_BYTES:,} bytes.",
        partial(web.fetch, platform.settings),
        url=_text("The whole address, with its scheme", 8000),
    )
    search = cached(
        "web_search",
        "Look up a short summary of a well-known topic. It gives no list of pages, and nothing for a long question.",
        partial(web.search, platform.settings),
        query=_text("A name or a few keywords", 500),
    )
    calculate = cached(
        "calculate",
        "Work out arithmetic exactly: decimal numbers, brackets, + - * / and % (the remainder).",
        _calculate,
        expression=_text("For example (12.5 + 3) * -2", arithmetic.MAX_LENGTH),
    )
    return [
        Toolset("fetch", "Fetch", "Reads public web pages and APIs.", [fetch]),
        Toolset("search", "Web search", "Looks up DuckDuckGo's instant answers.", [search]),
        Toolset("code", "Calculator", "Works out arithmetic exactly.", [calculate]),
        Toolset("memory", "Memory", "Keeps notes from one conversation to the next.", _memory_tools(platform)),
        Toolset("ui", "Generative UI", "Answers with charts, tables, forms and other blocks.", [_ui_tool()]),
        Toolset("ask", "Ask a person", "Pauses the run for an answer or an approval.", _asking_tools()),
    ]


def _text(description: str, longest: int) -> dict[str, Any]:
    return {"type": "string", "description": description, "maxLength": longest}


def _takes(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


def _cached_tool(
    cache: ResultCache,
    name: str,
    description: str,
    work: Callable[[str], Awaitable[Result]],
    **parameter: dict[str, Any],
) -> Tool:
    (argument,) = parameter

    async def call(ctx: ToolContext, arguments: Arguments) -> Result:
        return await cache.through(ctx.tenant_id, name, arguments[argument], work)

    return Tool(name=name, description=description, parameters=_takes(argument, **parameter), call=call, read_only=True)


async def _calculate(expression: str) -> Result:
    return {"expression": expression, "result": arithmetic.calculate(expression)}


def _memory_tools(platform: Platform) -> list[Tool]:
    async def save_memory(ctx: ToolContext, arguments: Arguments) -> Result:
        if not arguments["content"].strip():
            raise ToolError("The content is blank.")
        new = NewMemory(content=arguments["content"], category=arguments.get("category"))
        try:
            saved = await asyncio.to_thread(remember, platform, ctx.tenant_id, ctx.run.agent_id, new, ctx.run)
        except PilothouseError as error:
            raise ToolError(error.message) from None
        return {"saved": True, "id": saved.id, "content": saved.content}

    async def recall_memory(ctx: ToolContext, arguments: Arguments) -> Result:
        query = MemoryQuery(category=arguments.get("category"), limit=arguments.get("limit", RECALLED_BY_DEFAULT))
        found = await asyncio.to_thread(recall, platform, ctx.tenant_id, ctx.run.agent_id, query)
        shown = {"content", "category", "source_agent", "created_at"}
        entries = [memory.model_dump(mode="json", include=shown) for memory in found.memories]
        return {"count": len(entries), "entries": entries}

    return [
        Tool(
            name="save_memory",
            description="Save a note that you can recall in later conversations, with any user.",
            parameters=_takes(
                "content",
                content=_text("What to remember, so worded that it stands alone", MAX_CONTENT),
                category=_text("A word to file it under", MAX_CATEGORY),
            ),
            call=save_memory,
        ),
        Tool(
            name="recall_memory",
            description="Read the notes that you saved, newest first.",
            parameters=_takes(
                category=_text("Only the notes filed under this word", MAX_CATEGORY),
                limit={"type": "integer", "minimum": 1, "maximum": 100, "default": RECALLED_BY_DEFAULT},
            ),
            call=recall_memory,
            read_only=True,
        ),
    ]


def _ui_tool() -> Tool:
    async def render_ui(_ctx: ToolContext, arguments: Arguments) -> Result:
        return {"rendered": True, "blocks": len(arguments["blocks"])}

    # Said outright, or a provider's strict mode would allow a block no field but `type`.
    block = _takes("type", type={"type": "string"}) | {"additionalProperties": True}
    parameters = _takes("blocks", blocks={"type": "array", "items": block, "minItems": 1, "maxItems": 50})
    return Tool(name="render_ui", description=RENDER_UI, parameters=parameters, call=render_ui, read_only=True)


def _asking_tools() -> list[Tool]:
    async def ask_user(ctx: ToolContext, arguments: Arguments) -> Result:
        options = [option.strip() for option in arguments.get("options", ()) if option.strip()]
        return {"answer": ctx.ask(_not_blank(arguments, "question"), list(dict.fromkeys(options)))}

    async def request_approval(ctx: ToolContext, arguments: Arguments) -> Result:
        if not ctx.confirm(_not_blank(arguments, "action")):
            raise ToolError("The person declined.")
        return {"approved": True}

    options = {"type": "array", "description": "The answers to choose from", "items": _text("One answer", 200)}
    return [
        Tool(
            name="ask_user",
            description="Ask the user a question and wait for the answer. Never ask for a password or a key.",
            parameters=_takes("question", question=_text("The question", 2000), options=options | {"maxItems": 20}),
            call=ask_user,
            read_only=True,
        ),
        Tool(
            name="request_approval",
            description="Ask a person to approve an action before you take it, and wait. An error means no.",
            parameters=_takes("action", action=_text("What you are about to do, with its details", 2000)),
            call=request_approval,
            read_only=True,
        ),
    ]


def _not_blank(arguments: Arguments, name: str) -> str:
    if text := str(arguments[name]).strip():
        return text
    raise ToolError(f"The {name} is blank.")
