import jsonschema
import pytest
import sqlalchemy as sa

from tests.support.facade import call, key_with, list_tools, refusal, rpc

NAMES = {"find_traces", "count_traces", "get_trace"}
# Named like one of the console's own nouns on purpose.
TRACES = sa.Table(
    "traces",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("owner", "note")),
)


def own_rows(user):
    if user == "eve":
        raise PermissionError
    return {"owner": user}


@pytest.fixture
def shop(hosted, tmp_path):
    """Call it with the console's options, for a client with a key of Ada's."""
    engine = sa.create_engine(f"sqlite:///{tmp_path}/shop.db", poolclass=sa.NullPool)
    TRACES.create(engine)
    with engine.begin() as connection:
        connection.execute(TRACES.insert(), [{"owner": name, "note": "注文" * 900} for name in ["bo"] + ["ada"] * 100])

    def start(**options):
        http = hosted(auth=lambda request: request.headers.get("x-user", "ada"), actor_resolver=str, **options)
        http.console.add_schema_tools(TRACES, filterable=["id"], returns=["id", "note"], scope=own_rows, engine=engine)
        http.console.add_agent("Echo", lambda prompt: prompt)
        sign_in(http, "ada")
        return http

    return start


def sign_in(http, user, *scopes):
    http.headers.pop("authorization", None)
    http.headers["x-user"] = user
    http.headers["authorization"] = f"Bearer {key_with(http, *scopes)['token']}"
    http.headers["x-user"] = "ada"  # The key decides, and not the session that comes with it.


def test_records_are_read_as_the_keys_creator(shop):
    http = shop(execution_enabled=False, quota_checker=lambda tenant, kind: False)
    tools = list_tools(http)
    assert all(tools[name]["annotations"]["readOnlyHint"] for name in NAMES)
    assert call(http, "count_traces") == {"count": 100}
    assert call(http, "get_trace", id=2) == {"id": 2, "note": "注文" * 900}
    found = call(http, "find_traces", limit=100)
    assert found["results"][-1] == f"[truncated: {101 - len(found['results'])} more items]"
    jsonschema.validate(found, tools["find_traces"]["outputSchema"])

    assert refusal(http, "get_trace", id=1) == (None, "The trace with the id 1 was not found.")
    assert refusal(http, "find_traces", filters={"owner": "bo"}).code is None
    assert refusal(http, "find_traces", owner="bo").code is None
    sign_in(http, "bo")
    assert call(http, "count_traces") == {"count": 1}
    sign_in(http, "eve")
    assert refusal(http, "count_traces").code == -32003
    sign_in(http, "ada", "traces:write", "traces:read", "runs:read")
    assert not NAMES & list_tools(http).keys()
    assert refusal(http, "count_traces").code == -32003


def test_the_two_switches(shop):
    http = shop(mcp_schema_tools=False)
    assert (NAMES | {"evaluations_list"}) & list_tools(http).keys() == {"evaluations_list"}
    assert refusal(http, "count_traces").code == -32602
    http = shop(mcp_dashboard_tools=False)
    assert list_tools(http).keys() == NAMES | {"run_echo"}
    assert refusal(http, "evaluations_list").code == -32602
    said = rpc(
        http, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "", "version": ""}
    )
    assert "evaluations_" not in said["result"]["instructions"]
