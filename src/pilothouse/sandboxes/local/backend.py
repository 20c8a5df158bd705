from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from pilothouse.core.data_dir import prepare_data_dir
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.backend import (
    BootFailed,
    BootStatus,
    BrowserMode,
    Changes,
    LogPage,
    Runtime,
    SandboxSession,
    SandboxStatus,
)
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.code.backend import CodeOutcome, CodeRequest, LoginFlow, MachineLogin, OnEvent
from pilothouse.sandboxes.databases.postgres import drop_leftovers
from pilothouse.sandboxes.local import code, files, login, processes
from pilothouse.sandboxes.local.boot import Boot
from pilothouse.sandboxes.local.logs import read_page
from pilothouse.sandboxes.local.manifest import knowing_the_token
from pilothouse.sandboxes.local.plan import MANIFEST, START
from pilothouse.sandboxes.local.removal import remove
from pilothouse.sandboxes.local.server import SERVER, stop_server
from pilothouse.sandboxes.local.state import (
    BootRecord,
    State,
    Terminated,
    boot_lock,
    changing,
    is_booting,
    read_state,
    write_state,
)
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.sandboxes.mail.local import newest_message

NO_SPEC = BootSpec(apply="never")
BROWSER_MODES: list[BrowserMode] = ["headless", "headed"]
CODE_RUNNERS = ["claude_code", "codex"]


class LocalBackend:
    isolates = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.root = (settings.local_sandbox_root or settings.data_dir / "sandboxes").absolute()
        self._machine = login.MachineStatus(settings)

    def workspace(self, sandbox_id: str) -> Workspace:
        if not sandbox_id.isalnum():
            raise NotFound("There is no such sandbox.")
        return Workspace(self.root / sandbox_id)

    def browser_modes(self) -> list[BrowserMode]:
        return BROWSER_MODES

    def create_sandbox(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        workspace, spec = self.workspace(session.id), boot_spec or NO_SPEC
        if session.checkout is None:
            raise BootFailed("There is nothing to check out.")
        prepare_data_dir(self.root)
        workspace.path.mkdir(0o700)
        record = BootRecord(spec=boot_spec, secret_names=sorted(spec.secrets))
        write_state(workspace, State(expires_at=session.expires_at, boot=record))
        workspace.logs.mkdir()
        try:
            with self._booting(session, spec, stops_all=True) as boot:
                return boot.from_checkout(session.checkout)
        except Exception:
            if not spec.keep_on_failure:
                remove(workspace)
            raise

    def resume_boot(self, session: SandboxSession, boot_spec: BootSpec | None, from_step: str | None) -> Runtime:
        status = self.boot_status(session)
        if not (status and status.kept and status.failed_step):
            raise BootFailed("There is no failed boot to resume. Start a new sandbox.")
        with self._booting(session, boot_spec, stops_all=True) as boot:
            return boot.from_step(from_step or status.failed_step)

    def refresh_runtime(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        with self._booting(session, boot_spec, stops_all=False) as boot:
            if not stop_server(boot.workspace):
                raise BootFailed("The app's server could not be stopped.")
            return boot.from_step(MANIFEST)

    @contextmanager
    def _booting(self, session: SandboxSession, spec: BootSpec | None, *, stops_all: bool) -> Iterator[Boot]:
        """A failure stops all of the sandbox's processes, or only its server."""
        workspace, seconds = self.workspace(session.id), self.settings.local_sandbox_boot_timeout.total_seconds()
        try:
            with boot_lock(workspace, seconds):
                record = read_state(workspace).boot
                if spec is None and record.secret_names:
                    raise BootFailed(f"The boot needs its secrets again: {', '.join(record.secret_names)}.")
                spec = spec or record.spec or NO_SPEC
                try:
                    yield Boot(workspace, session, spec, seconds)
                except Exception:
                    (processes.stop if stops_all else stop_server)(workspace)
                    with changing(workspace) as state:
                        boot = state.boot
                        boot.failed_step = next((step.name for step in boot.steps if step.status == "failed"), None)
                        boot.kept = stops_all and spec.keep_on_failure and boot.failed_step in boot.resumable_steps
                    raise
        except Terminated as stopped:
            raise BootFailed(str(stopped)) from None
        except TimeoutError:
            raise BootFailed("The sandbox is still busy with another boot.") from None

    def boot_status(self, session: SandboxSession) -> BootStatus | None:
        workspace = self.workspace(session.id)
        try:
            is_idle, boot = not is_booting(workspace), read_state(workspace).boot
            is_idle = is_idle and not is_booting(workspace)
        except Terminated:
            return None
        for step in boot.steps if is_idle else ():
            if step.status == "running":
                step.status, step.detail, boot.failed_step = "failed", "The console stopped meanwhile.", step.name
            elif (step.name, step.status) == (START, "succeeded") and not processes.is_running(workspace, SERVER):
                step.status, step.detail = "failed", "The app's server has stopped since. Its log may say why."
        return BootStatus(
            mode=boot.mode,
            kind=boot.spec.kind if boot.spec and boot.mode == "spec" else None,
            failed_step=boot.failed_step,
            kept=boot.kept,
            resumable_steps=boot.resumable_steps,
            steps=boot.steps,
        )

    def boot_log(self, session: SandboxSession, step: str, offset: int, limit: int) -> LogPage | None:
        workspace = self.workspace(session.id)
        with suppress(Terminated):
            if step in (each.name for each in read_state(workspace).boot.steps):
                scrubber = knowing_the_token(session.scrubber, workspace)
                return read_page(workspace.log_of(step), step, offset, limit, scrubber)
        return None

    def status(self, sandbox_id: str) -> SandboxStatus:
        workspace = self.workspace(sandbox_id)
        with suppress(Terminated):
            if is_booting(workspace):
                return SandboxStatus(id=sandbox_id, status="booting")
            is_running = processes.is_running(workspace, SERVER)
            return SandboxStatus(id=sandbox_id, status="running" if is_running else "stopped")
        return SandboxStatus(id=sandbox_id, status="missing")

    def terminate(self, sandbox_id: str) -> bool:
        return remove(self.workspace(sandbox_id))

    def list_sandboxes(self) -> list[SandboxStatus]:
        return [self.status(sandbox_id) for sandbox_id, _ in self._states()]

    def cleanup_expired(self) -> int:
        drop_leftovers(self.root)
        return sum(
            self.terminate(each) for each, state in self._states() if state.is_ending or state.expires_at <= now()
        )

    def _states(self) -> Iterator[tuple[str, State]]:
        """A folder with no state of ours is someone else's."""
        for folder in sorted(self.root.glob("*")):
            with suppress(Terminated, NotFound, PermissionError):
                yield folder.name, read_state(self.workspace(folder.name))

    def changed_files(self, session: SandboxSession) -> Changes:
        return files.changed_files(self.workspace(session.id))

    def read_file(self, session: SandboxSession, path: str, *, base: bool = False) -> bytes | None:
        return files.read_file(self.workspace(session.id), path, base=base)

    def base_reader(self, session: SandboxSession) -> AbstractContextManager[Callable[[str], bytes | None]]:
        return files.base_reader(self.workspace(session.id))

    def last_mail(self, session: SandboxSession, to: str) -> bytes | None:
        return newest_message(self.workspace(session.id), to)

    def code_runners(self) -> list[str]:
        return CODE_RUNNERS

    def run_code_session(self, session: SandboxSession, request: CodeRequest, on_event: OnEvent) -> CodeOutcome:
        return code.run(self.settings, self.workspace(session.id), session.scrubber, request, on_event)

    def cancel_code_session(self, session: SandboxSession, code_session_id: str) -> bool:
        return code.cancel(self.workspace(session.id), code_session_id)

    def machine_login(self) -> MachineLogin:
        return self._machine.read()

    def start_claude_login(self, session: SandboxSession, seconds: float) -> None:
        login.start(self.settings, self.workspace(session.id), seconds)

    def submit_claude_login_code(self, session: SandboxSession, code: str) -> bool:
        return login.submit(self.workspace(session.id), code)

    def claude_login_status(self, session: SandboxSession) -> LoginFlow:
        return login.status(self.workspace(session.id))

    def claude_logout(self, session: SandboxSession) -> None:
        login.log_out(self.settings, self.workspace(session.id))
