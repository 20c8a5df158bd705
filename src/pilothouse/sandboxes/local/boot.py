"""One attempt at booting a workspace: from the checkout, or from a later step."""

import time
from contextlib import AbstractContextManager

from pilothouse.access.scrubber import Scrubber
from pilothouse.github.repositories import Checkout
from pilothouse.sandboxes.backend import BootFailed, BootStep, Runtime, SandboxSession
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.bootstrap.preflight import preflight
from pilothouse.sandboxes.databases.providing import provide
from pilothouse.sandboxes.guest.environment import guest_variables
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.checkout import check_out
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.manifest import MANIFEST_PATH, read_manifest
from pilothouse.sandboxes.local.plan import (
    CHECKOUT,
    MANIFEST,
    PREFLIGHT,
    START,
    Plan,
    PlannedStep,
    plan_boot,
    spec_applies,
)
from pilothouse.sandboxes.local.server import HOST, free_port, serve
from pilothouse.sandboxes.local.state import changing, read_state
from pilothouse.sandboxes.local.steps import Deadline, RunningStep, running_step
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.sandboxes.mail.local import ensure_sink


class Boot:
    def __init__(self, workspace: Workspace, session: SandboxSession, spec: BootSpec, usual_seconds: float) -> None:
        self.workspace, self.session, self.spec = workspace, session, spec
        token = session.checkout.token if session.checkout else None
        self.scrubber = Scrubber([*spec.secrets.values(), token or ""], under=session.scrubber)
        self._began, self._usual_seconds = time.monotonic(), usual_seconds
        self._follows_spec = spec.apply == "always"
        self._env: dict[str, str] = {}

    def from_checkout(self, checkout: Checkout) -> Runtime:
        with changing(self.workspace) as state:
            state.boot.steps = [_pending(CHECKOUT)]
        with self._step(CHECKOUT) as step:
            check_out(step, checkout)
            plan = plan_boot(self.workspace.app, self.spec, spec_applies(self.workspace.app, self.spec))
        if plan.follows_spec and self.spec.preflight:
            self._preflight()
        return self._run(plan, plan.steps[0].name)

    def from_step(self, name: str) -> Runtime:
        """By the `sandbox.yml` as it is now."""
        applies = read_state(self.workspace).boot.mode == "spec"
        return self._run(plan_boot(self.workspace.app, self.spec, applies), name)

    def _preflight(self) -> None:
        with changing(self.workspace) as state:
            state.boot.mode = "spec"
            state.boot.steps.append(_pending(PREFLIGHT))
        with self._step(PREFLIGHT) as step:
            report = preflight(Sources(FolderTree(self.workspace.app)))
            if report.verdict == "unsupported":
                if report.sandbox_yml:
                    step.log.say(f"# It can boot by a file of its own. One to start from:\n{report.sandbox_yml}")
                raise BootFailed(report.reason)
            step.log.say(f"# {report.reason}")

    def _run(self, plan: Plan, first: str) -> Runtime:
        names = [step.name for step in plan.steps]
        if first not in names:
            raise BootFailed(f"The boot can resume from: {', '.join(names)}.")
        self._follows_spec = plan.follows_spec
        self._record(plan, names, names.index(first))
        for planned in plan.steps[names.index(first) :]:
            with self._step(planned.name, planned.timeout) as step:
                self._env = self._env or self._prepare(step, plan)
                self._perform(step, planned)
        state, manifest = read_state(self.workspace), read_manifest(self.workspace)
        url = f"http://{HOST}:{state.port}"
        return Runtime(
            url=url,
            mcp_url=url + manifest.mcp_path,
            mcp_token=manifest.mcp_token or None,
            commit=state.commit or "",
            branch=state.branch,
            app_models=manifest.models or [],
        )

    def _perform(self, step: RunningStep, planned: PlannedStep) -> None:
        if planned.name in (MANIFEST, START) and "PORT" not in self._env:
            with changing(self.workspace) as state:
                state.port = free_port(state.port)
            self._env["PORT"] = str(state.port)
        if planned.name == START:
            start_url = self.spec.start_url or ("/" if self._follows_spec and self.spec.preflight else None)
            serve(step, planned.commands[0], self._env, read_manifest(self.workspace), start_url)
            return
        if planned.name == MANIFEST:
            self.workspace.manifest.unlink(missing_ok=True)
        for command in planned.commands:
            step.shell(command, self._env)
        if planned.name == MANIFEST:
            self.scrubber = Scrubber([read_manifest(self.workspace).mcp_token or ""], under=self.scrubber)

    def _prepare(self, step: RunningStep, plan: Plan) -> dict[str, str]:
        """Gives the sandbox its Python and its databases, in whichever step comes first. Gives its environment."""
        inherited, secrets = sanitized_environment(), self.spec.secrets
        env = {name: value for name, value in plan.env.items() if name != "PORT"}
        own = guest_variables(self.workspace, inherited)
        provided = provide(self.workspace, inherited, env | secrets)
        for line in *provided.log_lines, *plan.remarks:
            step.log.say(line)
        mail = ensure_sink(self.workspace)
        with changing(self.workspace) as state:
            state.variables = own | env | provided.variables | mail
        fixed = provided.variables | mail | {MANIFEST_PATH: str(self.workspace.manifest)}
        return inherited | own | dict(self.session.environment) | env | secrets | fixed

    def _record(self, plan: Plan, names: list[str], first: int) -> None:
        with changing(self.workspace) as state:
            boot, done = state.boot, {step.name: step for step in state.boot.steps if step.status == "succeeded"}
            earlier = [name for name in done if name not in names] + names[:first]
            boot.steps = [done.get(name) or _pending(name).model_copy(update={"status": "skipped"}) for name in earlier]
            boot.steps += map(_pending, names[first:])
            boot.mode, boot.resumable_steps = "spec" if plan.follows_spec else "sandbox_yml", names
            boot.failed_step, boot.kept = None, False

    def _step(self, name: str, timeout: float | None = None) -> AbstractContextManager[RunningStep]:
        seconds = (self.spec.timeout if self._follows_spec else None) or self._usual_seconds
        if self.spec.kind in ("bootstrap", "installed"):
            seconds = max(seconds, self._usual_seconds)
        deadline = Deadline(self._began + seconds, f"The boot ran out of its {seconds:g} seconds.")
        if timeout and time.monotonic() + timeout < deadline.at:
            deadline = Deadline(time.monotonic() + timeout, f"It ran out of its {timeout:g} seconds.")
        return running_step(self.workspace, name, self.scrubber, deadline)


def _pending(name: str) -> BootStep:
    return BootStep(name=name, status="pending", started_at=None, finished_at=None, duration_ms=None, detail=None)
