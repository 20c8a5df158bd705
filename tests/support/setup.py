"""An app that lacks a variable, and short ways to follow its setup assistant."""

import json

from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.projects import new_project, path_of, project_now
from tests.support.sandboxes import TINY_BOOT, new_repository

KEY = "pay_test/made+up=7731 key"
# It prints its secret in three forms, and keeps its environment beside the checkout.
NEEDS_A_KEY = """
env > ../seen.env
cat notice.txt
test -n "$PAYMENTS_KEY" || { echo "KeyError: 'PAYMENTS_KEY'"; exit 1; }
echo "key: $PAYMENTS_KEY, short: $PIN"
printf %s "$PAYMENTS_KEY" | base64
echo "$PAYMENTS_KEY" | sed 's,/,%2F,; s,+,%2B,; s,=,%3D,; s, ,%20,'
test -z "$STAYS_BROKEN"
"""


def needy_repository(folder, notice=""):
    boot = TINY_BOOT.replace("setup: []", "setup: [sh check.sh]")
    files = {".pilothouse/sandbox.yml": boot, "check.sh": NEEDS_A_KEY, "notice.txt": notice}
    files |= {
        ".env.example": "OPENAI_API_KEY=\nSHOP_NAME=Tiny\n",
        "settings.py": "import os\nos.environ['PAYMENTS_KEY']\n",
    }
    return new_repository(folder, files)


def needy_project(http, folder, notice=""):
    return new_project(http, needy_repository(folder, notice))


def put_secrets(http, project, *given, **values):
    secrets = [*given, *({"name": name, "value": value} for name, value in values.items())]
    return http.put(path_of(project, "/secrets"), json={"secrets": secrets})


def secrets_of(http, project):
    return {each["name"]: each for each in http.get(path_of(project, "/secrets")).json()["secrets"]}


def setup_when(http, project, holds):
    return wait_for(lambda: holds(setup := project_now(http, project)["setup"]) and setup, 60)


def run_when(http, project, status):
    return setup_when(http, project, lambda setup: setup["run"] and setup["run"]["status"] == status)["run"]


def requests_of(http, project):
    return wait_for(lambda: http.get(path_of(project, "/input_requests")).json()["input_requests"], 60)


def turn_by_turn(*turns, says="Done."):
    """A script for any number of runs. Each turn is a list of calls."""

    def script(prompt):
        answered = len(prompt.tool_results)
        for calls in turns:
            if answered <= 0:
                return Reply(tool_calls=calls)
            answered -= len(calls)
        return Reply(says)

    return script


def results_in(prompt):
    return [json.loads(result) for result in prompt.tool_results]
