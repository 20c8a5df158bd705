"""All that the explorer can do."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from pilothouse.browser.protocol import Acted, SignInResult
from pilothouse.core.errors import describe_problem
from pilothouse.projects.explorations.candidates import LONGEST_TEXT
from pilothouse.projects.explorations.records import changing
from pilothouse.projects.explorations.schemas import NewCandidate
from pilothouse.projects.explorations.submitting import add_candidates
from pilothouse.projects.explorer.credentials import saved_account
from pilothouse.projects.explorer.paths import path_within
from pilothouse.projects.explorer.provenance import PROPOSE, provenance_of
from pilothouse.projects.explorer.walk import FINISH, SIGN_IN, Walk
from pilothouse.projects.feature import Projects
from pilothouse.projects.secrets.names import ACCOUNT
from pilothouse.recordings.models import Recording
from pilothouse.runs.browsing.tools import sandbox_browser_tools
from pilothouse.runs.engine.journal import Plan
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError
from pilothouse.sandboxes.mail.reading import last_mail

TOOLSET = "explorer"
# No uploads, and no list of requests: that of a sign-in may hold its form.
BROWSER_TOOLS = [
    f"browser_{name}"
    for name in (
        *("navigate", "navigate_back", "snapshot", "find", "click", "type", "fill_form", "select_option", "press_key"),
        *("hover", "wait_for", "tabs", "handle_dialog", "take_screenshot", "console_messages", "generate_locator"),
        *("verify_element_visible", "verify_text_visible", "verify_list_visible", "verify_value"),
    )
]
SIGN_IN_SECONDS = 60

Arguments = dict[str, Any]


def explorer_tools(projects: Projects, tenant_id: str, plan: Plan) -> list[Tool]:
    walk = Walk(projects, tenant_id, plan)
    browser_tools = [_kept_on_the_app(walk, tool) for tool in sandbox_browser_tools(projects.runs, plan.browser)]
    return [walk.metered(tool) for tool in [*browser_tools, _sign_in(walk), _mail(walk), _propose(walk), _finish(walk)]]


def _kept_on_the_app(walk: Walk, tool: Tool) -> Tool:
    async def call(context: ToolContext, arguments: Arguments) -> Any:
        if "url" in arguments:
            if (path := path_within(walk.origin, arguments["url"])) is None:
                raise ToolError("Only the app opens here. Give one of its paths, such as /orders.")
            arguments["url"] = path
        return await tool.call(context, arguments)

    return replace(tool, call=call) if "url" in tool.parameters["properties"] else tool


def _sign_in(walk: Walk) -> Tool:
    async def call(context: ToolContext, arguments: Arguments) -> Arguments:
        form = await asyncio.to_thread(saved_account, walk.platform, walk.project)
        if form is None:
            raise ToolError("The project has no saved account. Explore what can be reached without one.")
        if arguments["secret_ref"] != ACCOUNT:
            raise ToolError(f"No account is saved under that name. The project's is {ACCOUNT}.")
        await walk.hide_secrets()
        began, result = time.time(), await walk.browsing.ask(form, SignInResult)
        acted = Acted(text=result.message) if result.status == "signed_in" else Acted(error=result.message)
        walk.browsing.record(walk.segment.journal.calls[context.call_id], began, acted)
        return {"status": result.status, "message": result.message}

    return Tool(
        name=SIGN_IN,
        description="Sign the browser in with the project's saved account, which you never see. It answers signed_in, "
        "failed or unsupported. Take a snapshot after it.",
        parameters=_object({"secret_ref": _text("The account's name, as you were told it")}),
        call=call,
        timeout_seconds=SIGN_IN_SECONDS,
    )


def _mail(walk: Walk) -> Tool:
    def read(to: str) -> Arguments:
        mail = last_mail(walk.projects.sandboxes, walk.sandbox, to)
        return mail.model_dump(mode="json") if mail else {}

    return Tool(
        name="read_last_email",
        description="Read the newest mail that the app has sent to an address. It is empty if there is none. "
        "Open a link by its `path`.",
        parameters=_object({"to": _text("The recipient's address") | {"minLength": 1, "maxLength": 320}}),
        call=lambda _, arguments: asyncio.to_thread(read, arguments["to"]),
        read_only=True,
    )


def _propose(walk: Walk) -> Tool:
    fields = {
        "prompt": _text("The question, as a user of the app would put it to its agent"),
        "group": _text("The part of the app, such as Orders"),
        "rubric": _text("What a good answer does. A judge grades the answer against it, without seeing the app"),
        "tools": _texts("The agent's tools, of which a good answer calls at least one"),
        "contains": _texts("Short texts that every good answer holds, word for word"),
        "not_contains": _texts("Short texts that no good answer holds"),
    }

    def store(arguments: Arguments) -> Arguments:
        try:
            new = NewCandidate.model_validate(arguments)
        except ValidationError as error:
            raise ToolError(describe_problem(first := error.errors()[0], first["loc"], "arguments")) from None
        with walk.platform.database.read(walk.tenant_id) as session:
            recording = session.get(Recording, walk.browsing.owner_id)
        new.provenance = provenance_of(walk.segment.journal, walk.origin, recording, time.time_ns())
        (stored,) = add_candidates(walk.projects, walk.tenant_id, walk.id, [new], walk.segment.recorder.scrubber)
        return stored.model_dump(include={"id", "verdict", "missing_tools"})

    return Tool(
        name=PROPOSE,
        description="Propose one scenario, for a person to review. It answers whether the agent has the tools for it.",
        parameters=_object(fields, required=["prompt"]),
        call=lambda _, arguments: asyncio.to_thread(store, arguments),
    )


def _finish(walk: Walk) -> Tool:
    def finish(summary: str) -> str:
        with changing(walk.platform, walk.tenant_id, walk.id) as (_, exploration):
            exploration.stop_reason = exploration.stop_reason or "finished"
            exploration.summary = walk.segment.clean(summary).strip()[:LONGEST_TEXT] or exploration.summary
        return "The walk has ended. Call no more tools."

    return Tool(
        name=FINISH,
        description="End the walk.",
        parameters=_object({"summary": _text("What you covered, and what you could not reach")}, required=[]),
        call=lambda _, arguments: asyncio.to_thread(finish, arguments.get("summary", "")),
        idempotent=True,
        goes_last=True,
    )


def _object(properties: Arguments, required: list[str] | None = None) -> Arguments:
    return {"type": "object", "properties": properties, "required": list(properties) if required is None else required}


def _text(description: str) -> Arguments:
    return {"type": "string", "description": description}


def _texts(description: str) -> Arguments:
    return {"type": "array", "items": {"type": "string"}, "description": description}
