"""The console as one object: an ASGI app to serve or to mount."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack
from wsgiref.types import WSGIApplication

from anyio import to_thread
from starlette.datastructures import State
from starlette.types import ASGIApp, Receive, Scope, Send

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Action
from pilothouse.access.hooks import Auth, Hooks
from pilothouse.access.platform import open_platform
from pilothouse.app.api import Api
from pilothouse.app.declaring import Declaring
from pilothouse.app.features import Features
from pilothouse.app.gate import Gate
from pilothouse.app.mounting import beside_asgi, beside_wsgi
from pilothouse.app.operating.watching import Watcher
from pilothouse.app.tool_files import run_tool_files
from pilothouse.core.data_dir import user_data_root
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.in_sandbox import TOOLS_FOLDER, sandbox_workspace
from pilothouse.core.settings import Settings, load_settings
from pilothouse.evaluations.feature import Evaluations
from pilothouse.runs.declarations import Declarations
from pilothouse.sandboxes.backend import SandboxBackend
from pilothouse.sandboxes.feature import check_backend_name
from pilothouse.telemetry.exporter.own_spans import ignore_current_span
from pilothouse.traces.feature import Traces

if TYPE_CHECKING:
    from prometheus_client.registry import Collector

    from pilothouse.telemetry.exporter.instrument import Options
    from pilothouse.telemetry.exporter.processor import Instrumentation


class Pilothouse(Declaring):
    """Making one migrates its database and checks its secret key. docs/settings.md explains each keyword.

    It needs no lifespan: the trace store and the jobs start with the first request in each process.
    """

    def __init__(
        self,
        *,
        auth: Auth,
        data_dir: str | Path | None = None,
        database_url: str | None = None,
        blob_url: str | None = None,
        public_url: str | None = None,
        secret_key: str | None = None,
        operator_token: str | None = None,
        ingest_api_key: str | None = None,
        multi_tenant: bool | None = None,
        trusted_tenants: Sequence[str] | str | None = None,
        share_provider_variables: bool | None = None,
        audit_retention: timedelta | str | float | None = None,
        traces_only: bool | None = None,
        demo: bool | None = None,
        trace_retention: timedelta | str | float | Callable[[str], timedelta | None] | None = None,
        run_retention: timedelta | str | float | None = None,
        recording_retention: timedelta | str | float | None = None,
        max_data_size: int | str | None = None,
        sign_in_path: str | None = None,
        sign_out_path: str | None = None,
        member_invite_url: str | None = None,
        session_lifetime: timedelta | str | float | None = None,
        run_commands_role: Literal["admin", "member"] | None = None,
        password_sign_in: bool | None = None,
        oidc_issuer: str | None = None,
        oidc_client_id: str | None = None,
        oidc_client_secret: str | None = None,
        oidc_name: str | None = None,
        oidc_allowed_domains: Sequence[str] | str | None = None,
        oidc_role: Literal["viewer", "member"] | None = None,
        job_lease: timedelta | str | float | None = None,
        takes_work: bool | None = None,
        execution_enabled: bool | None = None,
        input_request_ttl: timedelta | str | float | None = None,
        run_max_turns: int | None = None,
        run_max_time: timedelta | str | float | None = None,
        run_max_cost: float | None = None,
        evaluation_max_cost: float | None = None,
        evaluation_concurrency: int | None = None,
        exploration_preselect_limit: int | Callable[[str], int | None] | None = None,
        tool_timeout: timedelta | str | float | None = None,
        allow_private_hosts: Sequence[str] | str | None = None,
        smtp_url: str | None = None,
        mail_from: str | None = None,
        tenant_mail: bool | None = None,
        search_url: str | None = None,
        browser_path: str | Path | None = None,
        max_browsers: int | None = None,
        browser_idle_timeout: timedelta | str | float | None = None,
        relay_host: str | None = None,
        capture_agent_browsers: bool | None = None,
        capture_dashboard_sessions: bool | None = None,
        recording_limits: Mapping[str, int] | None = None,
        mcp_schema_tools: bool | None = None,
        mcp_dashboard_tools: bool | None = None,
        assistant_enabled: bool | None = None,
        provider_key_scope: Literal["organization", "personal_override"] | None = None,
        github_url: str | None = None,
        github_api_url: str | None = None,
        github_app_id: str | int | None = None,
        github_app_slug: str | None = None,
        github_app_client_id: str | None = None,
        github_app_client_secret: str | None = None,
        github_app_private_key: str | None = None,
        github_client_id: str | None = None,
        github_client_secret: str | None = None,
        github_oauth_scopes: str | None = None,
        sandbox_service: str | None = None,
        local_sandboxes_enabled: bool | None = None,
        local_sandbox_root: str | Path | None = None,
        local_sandbox_boot_timeout: timedelta | str | float | None = None,
        sandbox_lifetime: timedelta | str | float | None = None,
        max_sandboxes: int | None = None,
        bootstrap_requirement: str | None = None,
        claude_code_command: str | None = None,
        claude_code_base_url: str | None = None,
        claude_code_auth: Literal["api_key", "local_login", "sandbox_login"] | None = None,
        claude_code_permission_mode: str | None = None,
        claude_code_max_turns: int | None = None,
        claude_code_timeout: timedelta | str | float | None = None,
        claude_code_login_timeout: timedelta | str | float | None = None,
        claude_code_hosted_login_enabled: bool | None = None,
        codex_command: str | None = None,
        codex_base_url: str | None = None,
        codex_timeout: timedelta | str | float | None = None,
        tenant_resolver: Callable[[Any], Any] | None = None,
        actor_resolver: Callable[[str], Any] | None = None,
        members_resolver: Callable[[str], Iterable[Any]] | None = None,
        permission_checker: Callable[[Any, str, Any], Any] | None = None,
        quota_checker: Callable[[str, str], bool | str | None] | None = None,
        usage_recorder: Callable[[str, str, int], None] | None = None,
        usage_resolver: Callable[[str], Mapping[str, Any] | None] | None = None,
        provider_credentials_resolver: Callable[[str, str, Any], Any] | None = None,
        scenario_evaluation_adapter_resolver: Callable[[Any], Any] | None = None,
        sandbox_backends: Mapping[str, SandboxBackend] | None = None,
    ) -> None:
        given: dict[str, Any] = locals() | {
            "data_dir": data_dir or os.environ.get("PILOTHOUSE_DATA_DIR") or _own_data_dir(sys._getframe(1).f_globals),
            "multi_tenant": True if multi_tenant is None and tenant_resolver else multi_tenant,
        }
        # A keyword that is both a setting and a hook is the hook when it is given a function.
        values = {name: given[name] for name in Settings.model_fields}
        settings = load_settings(**{name: None if callable(value) else value for name, value in values.items()})
        given |= {name: None for name, value in values.items() if not callable(value)}
        hooks = Hooks(**{hook.name: given[hook.name] for hook in fields(Hooks)})
        check_backend_name(settings, hooks)
        self.platform = open_platform(settings, hooks)
        self._api = Api(traces_only=settings.traces_only)
        self._gate = Gate(self._api, self.platform, self._ensure_started)
        # By process id. After a fork the parent's stay here unused: closing them could harm the parent.
        self._features: dict[int, Features] = {}
        self._declarations = Declarations(self.platform, lambda: self._features[os.getpid()].runs.host)
        self._locks: dict[int, threading.Lock] = {}
        self._instrumentations: set[Instrumentation] = set()
        # Each with whether its files have run.
        self._tool_folders: dict[Path, bool] = {}
        if workspace := sandbox_workspace():
            self.load_tools(workspace / "app" / TOOLS_FOLDER)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        else:
            ignore_current_span()
            await self._gate(scope, receive, send)

    @cached_property
    def wsgi(self) -> WSGIApplication:
        """The console as a WSGI app. Its pages poll, so that no request holds a worker."""
        from pilothouse.app.wsgi import as_wsgi

        return as_wsgi(self)

    def wrap_asgi(self, host: ASGIApp, prefix: str = "/pilothouse") -> ASGIApp:
        """An app that sends `prefix` to the console and all else to `host`, for a host with no `mount`."""
        return beside_asgi(host, self, prefix)

    def wrap_wsgi(self, host: WSGIApplication, prefix: str = "/pilothouse") -> WSGIApplication:
        return beside_wsgi(host, self.wsgi, prefix)

    def permitted(self, user: object | None, action: Action, subject: object | None = None) -> bool:
        """Asks as the routes do. An action that is not in `PERMISSION_ACTIONS` raises `ValueError`."""
        return Caller(self.platform.policy, DEFAULT_TENANT, user).may(action, subject)

    def load_tools(self, folder: str | Path) -> None:
        """Calls `add_tools(console)` of each `*_tools.py` there as the console starts, when the app is imported."""
        with self._lock():
            self._tool_folders.setdefault(Path(folder).resolve(), False)
            if os.getpid() in self._features:
                self._run_tool_files()

    def instrument(
        self, *, capture_bodies: bool = True, tenant: str | None = None, **options: "Unpack[Options]"
    ) -> "Instrumentation":
        """Stores this process's OpenTelemetry spans here, with no HTTP hop. docs/connect.md explains the options."""
        from pilothouse.app.direct import instrument_directly

        instrumentation = instrument_directly(self.platform, lambda: self.traces, tenant, capture_bodies, options)
        self._instrumentations.add(instrumentation)
        return instrumentation

    @cached_property
    def prometheus_collector(self) -> "Collector":
        """For a `prometheus_client` registry. Requests are counted from its first use."""
        from pilothouse.app.operating.prometheus import ConsoleCollector

        collector = ConsoleCollector(lambda: self.evaluations.runs)
        self.watch_requests(collector.count)
        return collector

    def watch_requests(self, watcher: Watcher) -> None:
        self._gate.watchers.append(watcher)

    @property
    def declarations(self) -> Declarations:
        return self._declarations

    @property
    def traces(self) -> Traces:
        """This process's trace store. The first use blocks while it opens."""
        return self._started().traces

    @property
    def evaluations(self) -> Evaluations:
        return self._started().evaluations

    def start(self) -> None:
        """Opens the trace store and starts taking runs and jobs, once in each process."""
        with self._lock():
            if os.getpid() not in self._features:
                self._run_tool_files()
                features = Features(self.platform, self._declarations)
                self._api.state = State(vars(features))
                self._features[os.getpid()] = features
                features.take_work()

    def close(self) -> None:
        """Stops the jobs and closes the files. Nothing acknowledged is lost if a process ends without it."""
        for instrumentation in self._instrumentations:
            instrumentation.shutdown()
        with self._lock():
            if features := self._features.get(os.getpid()):
                features.close()  # Jobs and runs that are ending still look it up.
                del self._features[os.getpid()]
            self.platform.keyring.close()
            self.platform.database.close()

    def _started(self) -> Features:
        self.start()
        return self._features[os.getpid()]

    def _run_tool_files(self) -> None:
        for folder in [folder for folder, has_run in self._tool_folders.items() if not has_run]:
            self._tool_folders[folder] = True
            run_tool_files(folder, self)

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    async def _ensure_started(self) -> None:
        if os.getpid() not in self._features:
            await to_thread.run_sync(self.start)
        self._features[os.getpid()].runs.host.note_request()

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await to_thread.run_sync(self.close)
        await send({"type": "lifespan.shutdown.complete"})


def _own_data_dir(module: dict[str, Any]) -> Path:
    """Named after the file that makes the console, so that two apps of one user never share data."""
    source = Path(module.get("__file__") or "console").resolve()
    return user_data_root() / "apps" / f"{source.parent.name}-{hashlib.sha256(bytes(source)).hexdigest()[:8]}"
