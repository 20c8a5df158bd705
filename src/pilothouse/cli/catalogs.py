"""`pilothouse catalogs`: imports, exports and runs a console's catalogs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect
from pilothouse.cli.evals.finding import agent_id_of
from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.run import (
    Interval,
    Keys,
    LiveTools,
    MaxCost,
    Models,
    Sandbox,
    StubTools,
    Timeout,
    Trials,
    parse_rate,
    split_names,
)
from pilothouse.cli.exits import BadCommand, CommandError, treat_sigterm_as_ctrl_c
from pilothouse.cli.options import AsJson, Output, OwnApp, Profile, Url, Yes
from pilothouse.cli.project_finding import confirming_boot, find_project
from pilothouse.cli.project_runs import Browser, conclude, print_started
from pilothouse.cli.sandboxes import repository_name
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import print_json, visible, write_document

CATALOGS = "/api/scenario_catalogs"

commands = Typer(help="Import, export and run catalogs of scenarios.", no_args_is_help=True)

Key = Annotated[str, Argument(help="The catalog's key.")]


class Mode(StrEnum):
    REPLACE = "replace"
    MERGE = "merge"


class Format(StrEnum):
    yaml = "yaml"
    json = "json"


@commands.command("list")
def list_(as_json: AsJson = False, url: Url = None, profile: Profile = None, app: OwnApp = None) -> None:
    """List the catalogs."""
    with connect(url, app, profile) as client:
        listed = client.get(CATALOGS)
    if as_json:
        return print_json(listed)
    counts = ("product_count", "set_count", "scenario_count")
    rows = [
        [
            row["key"],
            row["name"],
            *(str(row[count]) for count in counts),
            row["digest"][:12],
            "yes" if row["synced"] else "no",
        ]
        for row in listed["catalogs"]
    ]
    return print_table(["Key", "Name", "Products", "Sets", "Scenarios", "Digest", "Stored"], rows)


@commands.command("import")
def import_(
    file: Annotated[
        Path | None,
        Argument(help="A catalog or a suite, as YAML or JSON. In a repository, a file or a folder: .pilothouse/evals."),
    ] = None,
    repository: Annotated[
        str | None, Option(help="Read from owner/name on GitHub, or from a folder: one that starts with . or /.")
    ] = None,
    ref: Annotated[str | None, Option(help="The repository's branch, tag or commit.")] = None,
    name: Annotated[str | None, Option(help="The key of a document that has none. Default: the file's name.")] = None,
    mode: Annotated[Mode, Option(case_sensitive=False, help="merge keeps what the file leaves out.")] = Mode.REPLACE,
    preview: Annotated[bool, Option("--preview", help="Show what would change, and change nothing.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Import a file, or a repository's catalogs. A catalog with the same key is updated in place."""
    body: dict[str, Any] = {"name": name, "mode": mode}
    if repository:
        body |= {"repository": repository_name(repository), "ref": ref, "path": file and file.as_posix()}
    elif file and not ref:
        body |= {"document": _checked(file, name), "source_kind": "upload", "source_path": file.name}
    else:
        raise BadCommand("Give a file, or --repository, which --ref goes with.")
    with connect(url, app, profile) as client:
        reply = client.post(f"{CATALOGS}/preview" if preview else f"{CATALOGS}?scenarios={as_json}", body)
    if as_json:
        return print_json(reply)
    for diff in reply["diffs"]:
        _show_diff(diff, preview)
    return None


def _checked(file: Path, name: str | None) -> str:
    from pilothouse.scoring.scenarios import ScoringError
    from pilothouse.scoring.suites.reading import read_catalogs, read_file

    try:
        document = read_file(file)
    except ScoringError as error:
        raise BadCommand(str(error)) from None
    try:
        read_catalogs(document, name=name or file.stem)
    except ScoringError as error:
        raise BadCommand(f"{file}: {error}") from None
    return document


def _show_diff(diff: Any, preview: bool) -> None:
    outcome = diff["outcome"]
    line = f"{diff['key']} {'would be' if preview else 'is' if outcome == 'unchanged' else 'was'} {outcome}"
    if outcome != "unchanged":
        line += f". Scenarios: {diff['added']} added, {diff['changed']} changed, {diff['removed']} removed"
    print(visible(f"{line}. Digest {diff['digest'][:12]}."))
    if outcome == "updated":
        colours = {"added": "green", "removed": "red"}
        rows = [
            [(each["change"], colours.get(each["change"], "")), each["level"], "/".join(each["path"]) or diff["key"]]
            for each in diff["changes"]
        ]
        print_table(["Change", "Part", "Key"], rows)
        if more := diff["change_count"] - len(rows):
            print(f"And {more:,} more.")


@commands.command()
def export(
    key: Key,
    product: Annotated[str | None, Option(help="Only this product.")] = None,
    set_key: Annotated[str | None, Option("--set", help="Only this set.")] = None,
    format: Annotated[
        Format | None, Option(case_sensitive=False, help="Default: by the file's name; else yaml.")
    ] = None,
    as_json: AsJson = False,
    output: Output = None,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Print a catalog's canonical document."""
    format = format or (Format.json if as_json or (output and output.suffix.lower() == ".json") else Format.yaml)
    with connect(url, app, profile) as client:
        text = _document(client, _find(client, key), product=product, set=set_key, format=format)
    write_document(text, output)


@commands.command()
def run(
    key: Key,
    product: Annotated[str | None, Option(help="Needed where two products have the set.")] = None,
    set_key: Annotated[str | None, Option("--set", help="Needed where there are several.")] = None,
    agent: Annotated[str | None, Option(metavar="SLUG", help="Default: the product's agent.")] = None,
    project: Annotated[
        str | None, Option(metavar="NAME", help="Run against this project's sandbox. Default: the product's.")
    ] = None,
    browser: Browser = None,
    yes: Yes = False,
    models: Models = None,
    keys: Keys = None,
    trials: Trials = None,
    live_tools: LiveTools = None,
    stub_tools: StubTools = None,
    sandbox: Sandbox = None,
    max_cost: MaxCost = None,
    include_production_only: Annotated[
        bool, Option("--include-production-only", help="Run the production_only scenarios too.")
    ] = False,
    wait: Annotated[bool, Option("--wait", help="Follow the run, and exit with 4 unless it passes.")] = False,
    min_pass_rate: Annotated[
        float | None,
        Option(parser=parse_rate, metavar="RATE", help="0.8 or 80%. It implies --wait. Default: the set's, or 1."),
    ] = None,
    timeout: Timeout = 1800,
    interval: Interval = 5,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Run one set as an evaluation named CATALOG/PRODUCT/SET."""
    from pilothouse.cli.evals.on_console import report_of, selection_of
    from pilothouse.scoring.suites.reading import read_suite

    treat_sigterm_as_ctrl_c()
    plan = Plan(
        models=split_names(models, "--models") or [],
        trials=trials,
        keys=split_names(keys, "--keys") or [],
        live_tools=split_names(live_tools),
        stubbed_tools=split_names(stub_tools),
        max_cost=max_cost,
        sandbox_id=sandbox,
        timeout=timeout,
        interval=interval,
    )
    with connect(url, app, profile) as client:
        catalog = _find(client, key)
        product, chosen = _one_set(catalog, product, set_key)
        document = _document(client, catalog, product=product, set=chosen["key"])
        target = {"agent_id": agent and agent_id_of(client, agent), "include_production_only": include_production_only}
        target["project_id"] = project and find_project(client, project)["id"]
        body = selection_of(plan) | target | {"keys": plan.keys, "browser": browser}
        started = confirming_boot(client, f"{CATALOGS}/{catalog['id']}/sets/{chosen['id']}/run", body, yes=yes)
        run, name = started["run"], started["evaluation"]["name"]
        # A console in this process ends with the command.
        if not (wait or min_pass_rate is not None or client.is_in_process):
            return print_started(client, started, as_json, of=f" of {name}")
        suite = read_suite(document, include_production_only=include_production_only)
        wanted = [scenario for scenario in suite.scenarios if not plan.keys or scenario.key in plan.keys]
        suite = suite.model_copy(update={"name": name, "scenarios": wanted})
        report = report_of(client, run, suite, plan)
    return conclude(report, suite, min_pass_rate, as_json)


def _find(client: Client, key: str) -> Any:
    catalogs = client.get(CATALOGS)["catalogs"]
    for catalog in catalogs:
        if key in (catalog["key"], catalog["id"]):
            return catalog
    known = ", ".join(catalog["key"] for catalog in catalogs[:20]) or "none yet"
    raise CommandError(f"The console has no catalog with the key {key}. Its catalogs: {known}.")


def _document(client: Client, catalog: Any, **query: str | None) -> str:
    return client.request("GET", f"{CATALOGS}/{catalog['id']}/export", query=query).text


def _one_set(catalog: Any, product_key: str | None, set_key: str | None) -> tuple[str, Any]:
    sets = [(product["key"], each) for product in catalog["products"] for each in product["sets"]]
    found = [
        (product, each) for product, each in sets if product_key in (None, product) and set_key in (None, each["key"])
    ]
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{product}/{each['key']}" for product, each in (found or sets)[:20]) or "none"
    cause = "Choose one set with --product and --set" if found else f"{catalog['key']} has no such set. Its sets"
    raise BadCommand(f"{cause}: {known}.")
