"""What a sandbox inherits of the console's environment: all but its secrets, its databases and its Python."""

import os
import re

from pilothouse.access.environment import credentials_in

DROPPED_NAME = re.compile(
    r"""
    # The console's own settings and services.
      (PILOTHOUSE|OTEL|DJANGO|FLASK|UVICORN|GUNICORN|CELERY)_.* | PORT | WEB_CONCURRENCY
    | (.*_)?(DATABASE|DB|REDIS)_UR[LI] | PGDATABASE | PGSERVICE
    # Its Python, and where a package manager would install.
    | PYTHON.* | __PYVENV_LAUNCHER__ | VIRTUAL_ENV.* | CONDA_(PREFIX.*|DEFAULT_ENV) | (POETRY|PIPENV)_ACTIVE
    | PIP_(TARGET|PREFIX|USER|ROOT|PYTHON)
    | UV_(PROJECT.*|PYTHON|SYSTEM_PYTHON|WORKING_DIR.*|ENV_FILE|NO_SYNC|RUN_RECURSION_DEPTH)
    # Its user's sign-ins, and its repository: a git hook sets these.
    | SSH_AUTH_SOCK | (GIT|SSH)_ASKPASS | GIT_CONFIG.*
    | GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR|NAMESPACE|PREFIX)
    | GIT_QUARANTINE_PATH
    # Its model providers, and a coding agent that it was started from.
    | (ANTHROPIC|CLAUDE|CODEX|OPEN_?AI|OPEN_?ROUTER|OLLAMA)_.* | CLAUDECODE
    # Whatever is named like a secret.
    | .*(SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|API_?KEY|PRIVATE_KEY|CREDENTIAL|ACCESS_KEY|WEBHOOK).*
    | .*(_KEY|DSN) | (.*_)?(PASS|PWD|PAT)
    """,
    re.VERBOSE | re.IGNORECASE,
)
URL_WITH_USER = re.compile(r"://[^\s/]*@")


def sanitized_environment() -> dict[str, str]:
    inherited = dict(os.environ)
    credentials = credentials_in(inherited)
    return {
        name: value
        for name, value in inherited.items()
        if not (DROPPED_NAME.fullmatch(name) or URL_WITH_USER.search(value) or any(c in value for c in credentials))
    }
