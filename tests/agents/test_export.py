import ast
import random
import runpy

from pilothouse.agents.schemas import CAPABILITIES
from tests.support.agents import connect, new_agent, run
from tests.support.hosting import asgi_client
from tests.support.model_server import ANSWER

AWKWARD = [
    '"""',
    "'''",
    '"',
    "\\",
    "\\N{x}",
    "{0}",
    "\n",
    "\r\n",
    "\r",
    "\t",
    "\x0c",
    "\x7f",
    "\u2028",
    "\u202e",
    "é😀",
    ")",
    "#",
]


def exported(api, agent):
    return api.get(f"/api/agents/{agent['id']}/export").raise_for_status().json()


def test_the_exported_module_declares_the_same_agent_and_runs(api, model, tmp_path, monkeypatch):
    fields = {
        "description": 'Says "hi"',
        "model": "ft:gpt-4o-mini:shop",
        "instructions": 'Be brief.\n"""\nraise SystemExit  # \\\n{name}',
        "action_prompts": [
            {"name": "sum_up", "prompt": "One line.", "expose_as_tool": False},
            {"name": "shared", "prompt": "", "expose_as_tool": True},
        ],
        "tools": ["code", "memory"],
        "approval_required_tools": ["save_memory"],
        "model_config": {"temperature": 0.25},
        "limits": {"max_turns": 4},
    }
    export = exported(api, new_agent(api, "O'Brien \\ 2", **fields))
    assert (export["manifest"]["name"], export["manifest"]["model"]) == ("o-brien-2", "openai/ft:gpt-4o-mini:shop")
    (module := tmp_path / export["filename"]).write_text(export["code"], encoding="utf-8")
    monkeypatch.setenv("PILOTHOUSE_DATA_DIR", str(tmp_path / "data"))
    console = runpy.run_path(str(module))["console"]
    try:
        with asgi_client(console) as http:
            connect(http, model)
            [card] = http.get("/api/agents").json()["agents"]
            assert http.get(f"/api/agents/{card['id']}").json()["agent"].items() >= fields.items()
            done = run(http, card, action_name="sum_up")
    finally:
        console.close()
    assert (card["name"], done["output"]) == ("O'Brien \\ 2", ANSWER)
    assert done["output_metadata"]["instructions"] == fields["instructions"] + "\n\nOne line."


def test_any_text_stays_text(api):
    rng = random.Random(3)
    for _ in range(20):
        text = "a" + "".join(rng.choices(AWKWARD, k=12)) + "z"
        schema = {"type": "object", "properties": {text: {"enum": [text, None, True, 1.5]}}}
        response_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        given = {"instructions": text, "model": text, "mcp_servers": [text], "response_format": response_format}
        *_, last = statements = ast.parse(exported(api, new_agent(api, text, **given))["code"]).body
        keywords = {each.arg: ast.literal_eval(each.value) for each in last.value.keywords}
        assert (len(statements), ast.literal_eval(last.value.args[0])) == (4, text)
        assert keywords == given | {"provider": "openai"}


def test_the_approval_of_each_function_is_exported_and_a_leftover_is_not(api):
    rows = [row for row in api.get("/api/tool_roster").json()["tools"] if row["key"] in CAPABILITIES]
    functions = [name for row in rows for name in row["approval_names"]]
    agent = new_agent(api, tools=list(CAPABILITIES), approval_required_tools=functions)
    keywords = {each.arg: each.value for each in ast.parse(exported(api, agent)["code"]).body[-1].value.keywords}
    assert ast.literal_eval(keywords["approval_required_tools"]) == functions
