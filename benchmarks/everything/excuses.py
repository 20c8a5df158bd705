"""What is not timed here, and why. Each is named in full, so that a new one is never excused unseen."""

_PROJECT, _SANDBOX = "/api/projects/{}", "/api/sandboxes/{}"
_LABELS = {
    "It needs a run with a live browser. benchmarks/handoff.py times the hand-off.": [
        "http POST /api/runs/{}/browser-access",
        *(f"http {method} /browser/{name}" for method in ("POST", "OPTIONS") for name in ("control", "frame")),
        *("http GET /browser/view/{}", "http GET /browser/assets/{}", "http WEBSOCKET /browser/stream"),
        *("python BrowserAccess.issue", "python BrowserAccess.revoke"),
    ],
    "It needs a sandbox whose app serves a console, which takes an install.": [
        f"http GET {_PROJECT}/synced_agents",
        f"http PATCH {_PROJECT}/target",
        f"http POST {_PROJECT}/run_evaluation",
        f"http POST {_SANDBOX}/code_sessions/{{}}/verify",
        *("http POST /api/explorations/{}/verify", "http POST /api/explorations/{}/stop"),
        *("mcp projects_run_evaluation", "cli projects run", "cli projects explore"),
        *("cli fixes start", "cli fixes show", "cli fixes retry", "cli fixes verify"),
    ],
    "It needs a sandbox that was bootstrapped, which takes an install.": [
        f"http GET {_PROJECT}/install_pull_request/patch",
        *(f"http POST {_PROJECT}/install_pull_request{rest}" for rest in ("", "/preview", "/patch")),
        "cli projects patch",
    ],
    "It needs an app with a sign-in.": [f"http POST {_PROJECT}/sign_in/{act}" for act in ("check", "save_browser")],
    "It needs a boot that failed and was kept.": [f"http POST {_SANDBOX}/resume_boot", "cli sandboxes resume"],
    "It is a step of a boot, inside the sandbox. benchmarks/projects.py times boots.": [
        f"cli sandbox {step}"
        for step in ("add-console", "create-database", "install", "manifest", "migrate", "mount", "serve", "uv")
    ],
    "It belongs to another way of signing in than this console's.": [
        *("http GET /api/operator", "http POST /api/session/oidc", "http GET /api/session/oidc/callback"),
        *(f"http POST {_SANDBOX}/claude_login{rest}" for rest in ("", "/code")),
        *("python django_auth", "python flask_auth"),
    ],
    "It starts a program of a third party, or reaches its host.": ["http POST /api/mcp_servers/{}/launch"],
    "It only refuses.": ["http POST /v1/{}"],
    "It runs until it is stopped.": ["cli serve", "cli worker", "cli demo", "cli traces tail"],
    "It works on the whole store, and is not for one that is being served.": [
        *("cli move", "cli rotate-key", "cli data compact"),
    ],
    "It is a value or a declaration, and reads no store.": [
        *(f"python {name}" for name in ("KeysOnly", "LocalOnly", "Members", "PERMISSION_ACTIONS", "LazyConsole")),
        *(f"python {name}" for name in ("PilothouseError", "ScoringError", "ToolContext", "ToolError", "WithFiles")),
        *(f"python Pilothouse.{name}" for name in ("add_model", "add_schema_tools", "load_tools", "watch_requests")),
        *("python Pilothouse.wrap_asgi", "python Pilothouse.wrap_wsgi"),
    ],
    "It is timed as a part of BrowserAccess.start.": ["python BrowserAccess", "python BrowserAccess.close"],
}
EXCUSES = {label: reason for reason, labels in _LABELS.items() for label in labels}
