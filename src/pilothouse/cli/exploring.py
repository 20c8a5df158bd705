"""`pilothouse projects explore` and `pilothouse projects sign-in`."""

import time
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from pilothouse.cli.client import Client, connect, patiently
from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.inputs import ask
from pilothouse.cli.options import AsJson, Profile, Url
from pilothouse.cli.project_finding import ProjectName, find_project
from pilothouse.cli.terminal import moment, print_json, remark, visible

POLL_SECONDS = 0.5
ENDINGS = {
    "finished": "The explorer finished",
    "stopped": "Someone stopped it",
    "budget_minutes": "Its minutes ran out",
    "budget_steps": "Its steps ran out",
    "budget_cost": "It reached its cost limit",
    "budget_context": "Its conversation was full",
}

_Selector = Annotated[str | None, Option(metavar="CSS", help="Where it is not found without a selector.")]


def explore(
    project: ProjectName,
    minutes: Annotated[float | None, Option(help="At most 120. Default: 15.")] = None,
    steps: Annotated[int | None, Option(help="Browser steps, at most 1,000. Default: 150.")] = None,
    cost: Annotated[float | None, Option(help="US dollars, at most 100.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Have the explorer walk a project's running app, and print the questions that it proposes. Ctrl-C stops it."""
    limits = {"minutes": minutes, "steps": steps, "cost": cost}
    budget = {name: limit for name, limit in limits.items() if limit is not None}
    with connect(url, None, profile) as client:
        started = client.post(f"/api/projects/{find_project(client, project)['id']}/explorations", {"budget": budget})
        path = f"/explorations/{started['exploration']['id']}"
        remark(f"Watch it, and review what it finds: {client.url}{path}")
        try:
            review = _follow(client, f"/api{path}", is_quiet=as_json)
        except KeyboardInterrupt:
            with suppress(CommandError):
                client.post(f"/api{path}/stop")
            raise
    ended = review["exploration"]
    if as_json:
        print_json(review)
    if ended["status"] == "failed":
        raise CommandError(f"The walk failed. What it had found is kept. {ended['error_message']}")
    remark(
        f"{ENDINGS[ended['stop_reason']]}. Steps: {ended['usage']['steps']}. Candidates: {ended['counts']['total']}."
    )


def sign_in(
    project: ProjectName,
    login_url: Annotated[str | None, Option(metavar="PATH", help="The app's login page.")] = None,
    login: Annotated[str | None, Option(help="The password is asked for, or read from standard input.")] = None,
    login_field: _Selector = None,
    password_field: _Selector = None,
    submit_field: _Selector = None,
    check: Annotated[bool, Option("--check", help="Sign the project's browser in with the account.")] = False,
    save_browser: Annotated[bool, Option("--save-browser", help="Keep the running browser's sign-in.")] = False,
    remove: Annotated[bool, Option("--remove", help="Remove the account and the saved browser.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Show or set how a project's browser signs in to its app. No model sees the password."""
    fields = {"login_field": login_field, "password_field": password_field, "submit_field": submit_field}
    account = {"login_url": login_url, "login": login, **fields}
    if any(account.values()) and not (login_url and login):
        raise BadCommand("An account needs both --login-url and --login.")
    if remove and (login or check or save_browser):
        raise BadCommand("Give --remove alone.")
    with connect(url, None, profile) as client:
        path = f"/api/projects/{find_project(client, project)['id']}/sign_in"
        if remove:
            client.delete(path)
        if login:
            client.put(path, account | {"password": ask("Password", hidden=True)})
        if check:
            if (outcome := client.post(f"{path}/check"))["status"] != "signed_in":
                raise CommandError(outcome["message"], code=outcome["status"])
            remark(outcome["message"])
        reply = client.post(f"{path}/save_browser") if save_browser else client.get(path)
    for warning in reply["warnings"]:
        remark(f"Warning: {warning}")
    return print_json(reply) if as_json else _print_sign_in(reply["sign_in"])


def _follow(client: Client, path: str, *, is_quiet: bool) -> Any:
    shown = 0
    while True:
        review = patiently(lambda: client.get(path), attempts=6)
        for each in [] if is_quiet else review["candidates"][shown:]:
            missing = f" (needs {', '.join(each['missing_tools'])})" if each["missing_tools"] else ""
            print(visible(f"{each['id']}. {each['prompt']}{missing}"), flush=True)
        shown = len(review["candidates"])
        if review["exploration"]["status"] not in ("pending", "running"):
            return review
        time.sleep(POLL_SECONDS)


def _print_sign_in(saved: Any) -> None:
    saved_at = saved["storage_state_saved_at"]
    print(visible(f"Account: {saved['login']}, at {saved['login_url']}") if saved["login"] else "Account: none")
    print(f"Saved browser: {moment(saved_at) if saved_at else 'none'}")
