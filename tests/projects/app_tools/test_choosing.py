"""What the App assistant may read, on an app that only lists its models."""

from tests.support.app_tools import choose, choose_and_boot, listing_repository, manifest_file, model
from tests.support.processes import wait_for
from tests.support.projects import boot_project, new_project, path_of, project_now
from tests.support.sandboxes import commit, workspace_of

MARKER = "# Managed by Pilothouse, which rewrites it at each boot.\r\n"
ORDERS = {"model": "Order", "filterable": ["status"], "returns": ["id", "status"]}


def listing(http, project):
    return http.get(path_of(project, "/app_models")).raise_for_status().json()


def tool_files(http, sandbox):
    return {path.name: path.read_text() for path in workspace_of(http, sandbox).glob("app/.pilothouse/tools/*")}


def test_only_listed_models_and_columns_can_be_chosen(operator, tmp_path):
    models = [
        model("Order", "status", "resetToken", "a'; touch x"),
        model("ORDER", "status"),
        model("Legacy", "status", module=None),
        model("Odd", "status", module="os; import shop"),
        *(model(f"Wide{number}", *(f"column_{each:040}" for each in range(300))) for number in range(11)),
    ]
    project = new_project(operator, listing_repository(tmp_path / "app", models))
    assert operator.get(path_of(project, "/app_models")).status_code == 409
    assert choose(operator, project, ORDERS).status_code == 409
    sandbox = boot_project(operator, project)
    order = listing(operator, project)["models"][0]
    assert (order["columns"], order["tools"][0]) == ([{"name": "status", "type": "string"}], "find_orders")

    wide = [f"column_{each:040}" for each in range(300)]
    every_wide = [{"model": f"Wide{number}", "filterable": wide, "returns": wide} for number in range(11)]
    refusals = {
        "listed no model Invoice": [ORDERS, ORDERS | {"model": "Invoice"}],
        "listed no column total of Order": [ORDERS | {"filterable": ["total"]}],
        "listed no column a'; touch x": [ORDERS | {"returns": ["a'; touch x"]}],
        "Order.resetToken looks like it holds a secret": [ORDERS | {"returns": ["resetToken"]}],
        "at least one column of Order": [ORDERS | {"returns": []}],
        "Order is given twice": [ORDERS, ORDERS],
        "Order and ORDER would share": [ORDERS, ORDERS | {"model": "ORDER"}],
        "does not give its module": [ORDERS | {"model": "Legacy"}],
        "cannot be imported": [ORDERS | {"model": "Odd"}],
        "more than 10 steps": every_wide,
    }
    for cause, choices in refusals.items():
        reply = choose(operator, project, *choices, apply=True)
        assert (reply.status_code, cause in reply.json()["error"]) == (422, True), reply.text
    assert listing(operator, project)["schema_tools"] == []
    assert project_now(operator, project)["sandbox"]["id"] == sandbox["id"]

    sandbox = choose_and_boot(operator, project, *every_wide[:2])
    steps = [step["name"] for step in operator.get(f"/api/sandboxes/{sandbox['id']}/boot").json()["boot"]["steps"]]
    assert steps[-4:] == ["schema_tools", "schema_tools_2", "manifest", "start"]
    assert [text.count(wide[-1]) for text in tool_files(operator, sandbox).values()] == [2, 2]


def test_boots_rewrite_managed_files_and_leave_the_teams_own(operator, tmp_path):
    models = [model("Order", "total", "status"), model("Customer", "name"), model("Note", "text")]
    models.append(model("Note", "text", module="desk.models", orm="sqlalchemy"))
    committed = {"order_tools.py": MARKER, "gone_tools.py": f"\ufeff{MARKER}", "customer_tools.py": "# Ours\n"}
    files = {f".pilothouse/tools/{name}": text for name, text in committed.items()}
    repository = listing_repository(tmp_path / "app", models, files)
    project = new_project(operator, repository)
    assert tool_files(operator, first := boot_project(operator, project)).keys() == committed.keys()

    choices = [ORDERS, {"model": "Customer", "returns": ["name"]}, {"model": "desk.models.Note", "returns": ["text"]}]
    saved = choose(operator, project, *choices).json()
    assert (saved["sandbox"], saved["applied"], saved["taken_over"]) == (None, False, ["Customer"])
    written = tool_files(operator, choose_and_boot(operator, project, *choices))
    assert sorted(written) == ["customer_tools.py", "desk_note_tools.py", "order_tools.py"]
    assert written["customer_tools.py"] == "# Ours\n"
    assert written["order_tools.py"].startswith("# Managed by Pilothouse")
    assert ('returns=["id", "status"]' in written["order_tools.py"], "total" in written["order_tools.py"]) == (
        True,
        False,
    )
    assert 'engine="auto",\n        name="desk_note"' in written["desk_note_tools.py"]
    assert listing(operator, project)["applied"]
    assert operator.get(f"/api/sandboxes/{first['id']}").json()["sandbox"]["status"] == "expired"

    def boot_anew():
        operator.delete(f"/api/sandboxes/{project_now(operator, project)['sandbox']['id']}").raise_for_status()
        return boot_project(operator, project)

    commit(repository, manifest_file([model("Order", "total")]))
    assert tool_files(operator, boot_anew()) == written
    wait_for(lambda: listing(operator, project)["applied"] is False)
    assert 'filterable=[],\n        returns=["id"]' in tool_files(operator, boot_anew())["order_tools.py"]
    assert list(tool_files(operator, choose_and_boot(operator, project))) == ["customer_tools.py"]
