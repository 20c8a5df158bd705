"""`pilothouse login`, `logout` and `status`."""

from contextlib import closing
from typing import Annotated, Any

from typer import Option

from pilothouse.cli.client import Client
from pilothouse.cli.credentials import Credentials, checked_url, credentials_for, profile_named, url_for, variable
from pilothouse.cli.exits import CommandError, ExitCode
from pilothouse.cli.inputs import ask
from pilothouse.cli.options import AsJson, Profile, Url
from pilothouse.cli.profiles import profiles_path, read_profiles, write_profiles
from pilothouse.cli.terminal import print_json, remark, visible

Key = Annotated[str | None, Option(help="An API key. Best left out: other users can see a command's arguments.")]
IngestKey = Annotated[
    str | None, Option(help="A key for sending traces and reports. Default: PILOTHOUSE_INGEST_KEY, or the API key.")
]


def login(
    url: Url = None,
    key: Key = None,
    ingest_key: IngestKey = None,
    profile: Profile = None,
    no_verify: Annotated[bool, Option("--no-verify", help="Save it without asking the console.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save a console's address and a key.

    The key is typed unseen, or read from standard input.
    """
    name = profile_named(profile)
    url = url_for(url, read_profiles().get(name, {}))
    key = key or ask(f"API key for {url}", hidden=True) or variable("API_KEY")
    given = Credentials(url, key, ingest_key or variable("INGEST_KEY"))
    try:
        if not no_verify:
            with closing(Client(given)) as client:
                client.get("/api/console")
                if given.ingest_key and (refusal := _ingest_refusal(client)):
                    raise _as_the_ingest_keys(refusal)
    except CommandError as error:
        if error.exit_code != ExitCode.NO_CREDENTIALS:
            raise
        raise _no_key_given() from None
    if no_verify and not given.api_key:
        raise _no_key_given()
    fields = {"url": given.url, "api_key": given.api_key, "ingest_key": given.ingest_key}
    write_profiles(read_profiles() | {name: {field: value for field, value in fields.items() if value}})
    if as_json:
        print_json({"profile": name, "url": url, "verified": not no_verify, "file": str(profiles_path())})
    else:
        print(visible(f"{'Saved' if no_verify else 'Logged in to'} {url} as the profile {name}, in {profiles_path()}."))
    for overriding, value in (("URL", url), ("API_KEY", given.api_key)):
        if (variable(overriding) or "").rstrip("/") not in ("", value):
            remark(f"PILOTHOUSE_{overriding} is set, and overrides the profile.")


def logout(url: Url = None, profile: Profile = None, as_json: AsJson = False) -> None:
    """Forget a profile. Its key is not revoked.

    With --url alone, forget every profile of that console.
    """
    profiles = read_profiles()
    names = list(profiles) if url and not profile else [profile_named(profile)]
    gone = [
        name
        for name in names
        if name in profiles and (not url or checked_url(profiles[name]["url"]) == checked_url(url))
    ]
    if gone:
        write_profiles({name: saved for name, saved in profiles.items() if name not in gone})
    if as_json:
        print_json({"forgotten": gone})
    elif gone:
        print(visible(f"Forgot the profile {', '.join(gone)}. Its key works until it is revoked in the console."))
    else:
        print(visible(f"No such profile is saved. Saved: {', '.join(profiles) or 'none'}."))


def status(
    url: Url = None, key: Key = None, ingest_key: IngestKey = None, profile: Profile = None, as_json: AsJson = False
) -> None:
    """Check the console, the key and the ingest key."""
    credentials = credentials_for(url, profile, key, ingest_key)
    with closing(Client(credentials)) as client:
        console = client.get("/api/console")
        refusal = _ingest_refusal(client)
    found = {
        "url": credentials.url,
        "version": console["version"],
        "mode": console["mode"],
        "profile": credentials.profile,
        "profiles": list(read_profiles()),
        "key": {"name": console["user"]} if credentials.api_key else None,
        "ingest": {"ok": not refusal, "own_key": bool(credentials.ingest_key), "error": refusal and refusal.message},
    }
    if as_json:
        print_json(found)
    else:
        _show_status(found)
    # An API key that only reads is as its owner meant it.
    if refusal and credentials.ingest_key:
        raise _as_the_ingest_keys(refusal)


def _show_status(found: Any) -> None:
    key, ingest = found["key"], found["ingest"]
    others = [name for name in found["profiles"] if name != found["profile"]]
    sender = "the ingest key" if ingest["own_key"] else "the API key" if key else "this machine"
    lines = {
        "Console": f"{found['url']} ({found['mode']}, version {found['version']})",
        "Profile": (found["profile"] or "none") + (f" (also saved: {', '.join(others)})" if others else ""),
        "API key": ("accepted" + (f" ({key['name']})" if key["name"] else "")) if key else "none needed",
        "Ingest": f"{sender} may send traces" if ingest["ok"] else f"{sender} may not send traces. {ingest['error']}",
    }
    for label, text in lines.items():
        print(f"{label:9}{visible(text)}")


def _ingest_refusal(client: Client) -> CommandError | None:
    """Metrics need the same right as traces, and the collector throws them away."""
    try:
        client.request("POST", "/v1/metrics", {}, {"check": True})
    except CommandError as error:
        if error.status not in (401, 403):
            raise
        return error
    return None


def _as_the_ingest_keys(refusal: CommandError) -> CommandError:
    return CommandError(f"The ingest key was refused. {refusal.message}")


def _no_key_given() -> CommandError:
    message = "No key was given. Make one under Settings in the console, then type it or pipe it in."
    return CommandError(message, ExitCode.NO_CREDENTIALS)
