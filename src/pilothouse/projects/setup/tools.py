"""The setup assistant's four tools."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Annotated, Any

from pydantic import Field

from pilothouse.access.audit.occasion import note
from pilothouse.access.audit.writing import audited
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.policy import Policy
from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.core.errors import PilothouseError
from pilothouse.projects.booting import boot_project
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox, load_project
from pilothouse.projects.secrets.saving import put_secrets
from pilothouse.projects.secrets.schemas import GivenSecret
from pilothouse.projects.secrets.storing import secret_values, variables_of
from pilothouse.projects.setup.records import changing_setup
from pilothouse.projects.setup.settable import refusal_to_ask, refusal_to_set
from pilothouse.runs.engine.journal import Plan
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.functions import function_tool
from pilothouse.runs.tools.tool import Tool, ToolError
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import boot_log, boot_of, sandbox_row

ASSISTANT = "The setup assistant"
PAGE_BYTES = 32 * 1024
MOST_SECRETS_ASKED = 20
LONGEST_REASON = 300
# No Python parameter can have this name.
_RETRY_PARAMETERS = {
    "type": "object",
    "properties": {"from": {"type": ["string", "null"]}},
    "additionalProperties": False,
}


def setup_tools(projects: Projects, tenant_id: str, plan: Plan) -> list[Tool]:
    assert plan.owner
    own = _Tools(projects, tenant_id, plan.owner.subject)

    def tool(function: Callable[..., Any], **traits: Any) -> Tool:
        @wraps(function)
        def call(**arguments: Any) -> Any:
            try:
                return function(**arguments)
            except PilothouseError as refusal:
                raise ToolError(refusal.message) from None

        return replace(function_tool(call, lambda: projects.runs.host), function=None, **traits)

    retry = tool(own.retry_boot, goes_last=True, problems_with=None, parameters=_RETRY_PARAMETERS)
    return [
        tool(own.read_step_log, read_only=True),
        tool(own.set_env, idempotent=True),
        tool(own.request_secret, idempotent=True),
        replace(retry, call=lambda context, given: retry.call(context, {"from_step": given.get("from")})),
    ]


@dataclass(frozen=True)
class _Tools:
    """The model reads each one's docstring."""

    projects: Projects
    tenant_id: str
    project_id: str

    def read_step_log(self, step: str | None = None, offset: Annotated[int, Field(ge=0)] | None = None) -> Any:
        """Without step, lists the boot's steps, the one that failed, those that it can resume from, and the variables
        that are set. With step, gives up to 32 KB of its log: the end, unless you give an offset in bytes.
        """
        platform, project = self.projects.platform, self._project()
        if (sandbox := current_sandbox(platform, project)) is None:
            raise ToolError("The project has not been booted yet.")
        with platform.database.read(self.tenant_id) as session:
            # The vault's scrubber leaves out the short ones.
            scrubber = Scrubber(secret_values(platform, session, project).values())
            variables = {each.name: each.plain or "(secret)" for each in variables_of(session, project.id)}
        if not step:
            return scrubbed(self._steps_of(sandbox) | {"variables": variables}, scrubber)
        if offset is None:
            offset = max(0, boot_log(self.projects.sandboxes, sandbox, step, 0, 1).size - PAGE_BYTES)
        page = boot_log(self.projects.sandboxes, sandbox, step, offset, PAGE_BYTES)
        page.text = scrubber.scrub(page.text).encode()[-PAGE_BYTES:].decode(errors="ignore")
        return page.model_dump()

    def set_env(self, name: str, value: str) -> Any:
        """Sets an environment variable that is not secret, for every later boot. The value is plain words or a number.
        An address can only be a placeholder such as https://payments.invalid, or memory://.
        """
        if refusal := refusal_to_set(name, value):
            raise ToolError(refusal)
        platform = self.projects.platform
        with (
            audited(platform, "assistant", "set_env"),
            changing_setup(platform, self.tenant_id, self.project_id) as (session, project, _),
        ):
            theirs = [
                each.name.upper() for each in variables_of(session, project.id) if each.source != "setup_assistant"
            ]
            if name.upper() in theirs:
                raise ToolError(f"A person set {name}, and only a person can change it.")
            given = GivenSecret(name=name, value=value, source="setup_assistant", secret=False)
            note(_booter(platform, self.tenant_id), project, detail=name)
            put_secrets(platform, session, project, [given], ASSISTANT)
        return {"set": name}

    def request_secret(self, ctx: ToolContext, name: str, prompt: str = "") -> Any:
        """Asks a person for a variable's secret value, which is stored for every later boot. You never see it.
        The prompt is one sentence on what the app needs it for.
        """
        if refusal := refusal_to_ask(name):
            raise ToolError(refusal)
        with changing_setup(self.projects.platform, self.tenant_id, self.project_id) as (_, project, setup):
            others = [asked for call_id, asked in setup.asked.items() if call_id != ctx.call_id]
            if name in others:
                raise ToolError(f"This run has already asked for {name}.")
            if len(others) >= MOST_SECRETS_ASKED:
                raise ToolError(f"A run may ask for {MOST_SECRETS_ASKED} secrets.")
            setup.asked = setup.asked | {ctx.call_id: name}
        ctx.ask_secret(_question(project, name, prompt))
        return {"stored": name}

    def retry_boot(self, from_step: str | None = None) -> Any:
        """Boots again with the variables as they are now, from the step that failed unless you name another. It does
        not wait for the boot. You can call it once.
        """
        platform = self.projects.platform
        current = current_sandbox(platform, self._project())
        if current is None or sandbox_row(current).status != "failed":
            raise ToolError("The project has no failed boot to retry.")
        with changing_setup(platform, self.tenant_id, self.project_id) as (_, _, setup):
            if not setup.may_boot:
                raise ToolError("Whoever started this run may not boot the project. Say that it can be booted again.")
            if setup.has_retried:
                raise ToolError("This run has already retried the boot. Say what you did, and end.")
            setup.has_retried = True
        try:
            with audited(platform, "assistant", "retry_boot"):
                booter = _booter(platform, self.tenant_id)
                sandbox = boot_project(self.projects, booter, self.project_id, from_step=from_step)
        except PilothouseError:
            with changing_setup(platform, self.tenant_id, self.project_id) as (_, _, setup):
                setup.has_retried = False
            raise
        return {"status": "booting", "resumed": sandbox.id == current.id}

    def _project(self) -> Project:
        return load_project(self.projects.platform, self.tenant_id, self.project_id)

    def _steps_of(self, sandbox: Sandbox) -> dict[str, Any]:
        reply = boot_of(self.projects.sandboxes, sandbox)
        boot = reply.boot
        return {
            "status": sandbox.status,
            "error": sandbox.error_message,
            "failed_step": boot and boot.failed_step,
            "steps": [{"name": step.name, "status": step.status} for step in boot.steps] if boot else [],
            "resumable_steps": boot.resumable_steps if boot and reply.resumable else [],
        }


def _question(project: Project, name: str, prompt: str) -> str:
    """The model's words come last and as a quotation, since the repository's logs may have put them there."""
    question = (
        f"{ASSISTANT} asks for {name}, to boot {project.repository}. "
        "Your answer is saved as a secret of the project, replacing any value that it has, "
        "and is handed to that repository's code."
    )
    reason = " ".join(prompt.replace("”", '"').split())[:LONGEST_REASON]
    return f"{question}\nIts reason, from the repository's logs: “{reason}”" if reason else question


def _booter(platform: Platform, tenant_id: str) -> Caller:
    """Nobody in particular, who may do nothing but boot."""
    hooks = replace(platform.hooks, permission_checker=lambda actor, action, subject: action == "run_commands")
    return Caller(Policy(hooks, multi_tenant=False), tenant_id, label=ASSISTANT, is_operator=True)
