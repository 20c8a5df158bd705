"""`pilothouse demo`."""

import time
from datetime import datetime
from typing import get_args

import pytest

from pilothouse.app.demo.timetable import DAY, HOUR, WEEK, history
from pilothouse.scoring.results import Fault
from tests.support.agents import run, settled
from tests.support.processes import Server, clean_environment, run_pilothouse, wait_for


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "data").mkdir()
    (folder / "data" / "mine.txt").write_text("real data")
    real = {"PILOTHOUSE_DATABASE_URL": f"sqlite:///{folder}/real.db", "PILOTHOUSE_BLOB_URL": f"file://{folder}/real"}
    server = Server(folder, command="demo", env=real)
    try:
        server.launch().wait_until_ready()
        with server.client() as http:
            http.server = server
            yield http
    finally:
        server.kill()


def first(demo, **filters):
    row = demo.get("/api/traces", params=filters).json()["traces"][0]
    return demo.get(f"/api/traces/{row['trace_id']}").json()["trace"]


def test_it_is_labelled_and_kept_apart(demo):
    assert demo.get("/api/console").json()["demo"] is True
    assert "Demo: made-up traffic" in demo.get("/console/traces").text
    assert sorted(path.name for path in demo.server.data_dir.iterdir()) == ["demo", "mine.txt"]
    assert not list(demo.server.data_dir.parent.glob("real*"))


def test_the_week_is_full_and_the_last_day_has_an_incident(demo):
    week, day = (demo.get("/api/metrics", params={"range": window}).json() for window in ("7d", "24h"))
    assert all(bucket["requests"] for bucket in week["series"][:-1])
    assert None not in week["deltas"].values()
    assert all(error["count"] for error in week["errors_by_type"])
    assert week["totals"]["unpriced_calls"]
    assert "deploy" in [marker["kind"] for marker in week["markers"]]
    [incident] = [marker for marker in day["markers"] if marker["kind"] == "incident"]
    assert (incident["agent"], incident["error_class"]) == ("SupportDesk", "429 rate limit")


def test_it_has_a_suite_with_many_faults_a_catalog_and_live_scores(demo):
    [rule] = wait_for(lambda: demo.get("/api/live_scoring/rules").json()["rules"])
    [suite] = demo.get("/api/evaluations").json()["evaluations"]
    run = demo.get(f"/api/evaluations/{suite['id']}/runs/{suite['headline_run_id']}").json()["run"]

    assert (run["number"], run["delta"]["passed"], run["verdict"]["winner"]) == (2, -1, "scripted-demo-model")
    assert {result["fault"] for result in run["results"]} == {None, *get_args(Fault)} - {"run_error"}
    assert all(result["cost"] for result in run["results"])
    assert [each["key"] for each in demo.get("/api/scenario_catalogs").json()["catalogs"]] == ["outdoor_shop"]
    assert wait_for(lambda: demo.get(f"/api/live_scoring/rules/{rule['id']}/scores").json()["lowest"])


def test_it_shows_each_kind_of_trace(demo):
    ok = {"status": "ok"}
    assert "image" in [
        part["type"] for turn in first(demo, action="report_damage")["messages"] for part in turn["parts"]
    ]
    assert "invoke_agent FactChecker" in [span["name"] for span in first(demo, agent="Researcher", **ok)["spans"]]
    brief = demo.get(f"/console/traces/{first(demo, agent='Researcher', **ok)['trace_id']}").text
    assert brief.count("Assistant, in invoke_agent FactChecker") == 1
    assert first(demo, agent="InvoiceReader", **ok)["capture_hint"]
    recovered = first(demo, action="explain_change", **ok)
    assert recovered["tool_errors"] == 1
    assert recovered["tokens"]["cached_input"]
    assert recovered["tokens"]["reasoning"]
    assert "退款" in first(demo, q="退款")["input_preview"]
    assert first(demo, feedback=0, noted=True)["note"]
    conversation = first(demo, q='"money shows up"')["conversation"]
    assert len(demo.get("/api/traces", params={"conversation": conversation}).json()["traces"]) == 3


@pytest.mark.slow
def test_traces_keep_coming(demo):
    started = time.time()
    wait_for(lambda: datetime.fromisoformat(first(demo)["timestamp"]).timestamp() > started, 90)


@pytest.mark.parametrize("days_later", [0.3, 3, 40])
def test_a_later_start_plans_a_whole_week_and_a_recent_incident(days_later):
    now = time.time() + days_later * DAY
    visits = list(history(now))
    assert {int((now - visit.at) // (3 * HOUR)) for visit in visits} >= set(range(WEEK // (3 * HOUR)))
    rush = [visit.at for visit in visits if visit.slowness > 1]
    assert now - DAY < min(rush) < max(rush) < now


@pytest.mark.slow
def test_a_restart_doubles_nothing_and_keeps_the_users_notes(demo):
    def older_traces():
        return [
            row["trace_id"]
            for row in demo.get("/api/traces", params={"until": until, "per_page": 500}).json()["traces"]
        ]

    until = first(demo, until=time.time() - 600)["timestamp"]
    before, rated = older_traces(), first(demo, feedback=1)
    demo.post(f"/api/traces/{before[0]}/scores", json={"name": "note", "comment": "mine"}).raise_for_status()
    demo.server.restart()

    assert older_traces() == before
    assert first(demo, trace_id=before[0])["note"] == "mine"
    assert first(demo, trace_id=rated["trace_id"])["scores"] == rated["scores"]


@pytest.mark.slow
def test_the_shop_and_a_waiting_refund_survive_a_restart(demo):
    [agent] = demo.get("/api/agents", params={"q": "Shop Support"}).json()["agents"]
    waiting = run(demo, agent, "Refund order 1042")
    demo.server.restart()

    demo.post(f"/api/input_requests/{waiting['input_requests'][0]['id']}/answer").raise_for_status()

    assert "refund number 1" in settled(demo, waiting)["output"]
    demo.server.restart()
    assert "refunded already" in run(demo, agent, "Refund order 1042")["output"]


def test_it_keeps_out_of_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "slides.txt").write_text("mine")
    done = run_pilothouse("demo", "--data-dir", tmp_path, "--port", 0, env=clean_environment(tmp_path / "home"))

    assert done.returncode == 1
    assert "did not make" in done.stderr
    assert [path.name for path in (tmp_path / "demo").iterdir()] == ["slides.txt"]


def test_the_scripted_assistant_answers_each_suggestion_from_the_records(demo):
    def ask(message):
        body = {"message": message, "provider": "scripted", "model": "any", "consent": {"provider": "scripted"}}
        return demo.post("/api/dashboard_assistant", json=body).raise_for_status().json()

    wait_for(lambda: any(each["headline_run_id"] for each in demo.get("/api/evaluations").json()["evaluations"]))
    answers = [ask(each) for each in demo.get("/api/dashboard_assistant").json()["suggestions"]]
    assert all(step["ok"] for answer in answers for step in answer["steps"])
    kinds = [answer["cards"][0]["kind"] for answer in answers[:-1]]
    assert kinds == ["evaluation_run", "evaluation_run", "traces", "metrics"]
    assert answers[-1]["drafts"][0]["tools"] == ["search", "fetch"]
    failed = first(demo, status="error")
    assert f"failed with **{failed['error_class']}**" in ask(f"Why did trace {failed['trace_id']} fail?")["answer"]
    assert "scripted model" in ask("What is the capital of Peru?")["answer"]
