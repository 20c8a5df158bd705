"""Deleting all of one end user's data."""

import base64
import json
import random
import secrets

import pytest
from sqlalchemy import delete

from pilothouse.access.audit.models import AuditEvent
from pilothouse.runs.models import SEVERAL
from pilothouse.traces.store.words import facet
from tests.support.agents import calling, connect, new_agent, run
from tests.support.generations import JUDGE, POLITE, observed
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.recordings import event, post, visit
from tests.support.remains import files_holding, stored_files
from tests.support.spans import listed, metrics, send, simple

ERASURES = "/api/data/erasures"
USER, WORD = "patient-zqwvyx", "xylophagous"


def preview(http, user=USER):
    return http.post(f"{ERASURES}/preview", json={"user": user}).raise_for_status().json()


def finished(http, erasure):
    path = f"{ERASURES}/{erasure['id']}"
    return wait_for(lambda: (now := http.get(path).json()["erasure"])["status"] == "done" and now, 90)


def erase(http, user=USER):
    return finished(http, http.post(ERASURES, json={"user": user}).raise_for_status().json()["erasure"])


def test_a_user_is_found_in_every_dialect_and_what_is_kept_is_named(new_tenant, api):
    dialects = [
        {"user.id": USER, "session.id": "own"},
        {"enduser.id": USER, "user.id": "the-service", "session.id": "shared"},
        {"langfuse.user.id": USER},
        {"metadata": json.dumps({"user_id": USER})},
        {"llm.invocation_parameters": json.dumps({"user": USER})},
        {"session.id": "own"},
    ]
    theirs = [simple(attributes=each) for each in dialects]
    others = [{"user.id": USER.upper()}, {"user.id": "bo", "session.id": "shared"}, {"session.id": "shared"}, {}]
    send(api, *theirs, *(others := [simple(attributes=each) for each in others]))
    send(api, simple(), resource={"user.id": USER})
    send(stranger := new_tenant(), simple(attributes={"user.id": USER}))
    saved = api.post(f"/api/traces/{theirs[0].id}/scenario", json={}).raise_for_status().json()

    found = preview(api)

    assert (found["counts"]["traces"], len(listed(api))) == (7, 11)
    assert [(each["kind"], each["path"]) for each in found["kept"]] == [
        ("scenario", f"/evaluations/{saved['evaluation']['id']}"),
        ("reported_conversation", "/traces?conversation=shared"),
    ]
    erasure = api.post(ERASURES, json={"user": USER}).json()["erasure"]
    assert (erasure["counts"], erasure["kept"]) == (found["counts"], found["kept"])
    wait_for(lambda: set(listed(api)) == {each.id for each in others})
    assert (metrics(api)["totals"]["requests"], len(listed(stranger))) == (4, 1)
    assert [api.post(ERASURES, json={"user": blank}).status_code for blank in ("", " ", SEVERAL)] == [422] * 3


def test_the_judging_of_a_stranger_who_asked_the_same_stays(api):
    question = "Where is the parcel that I ordered last week?"
    sessions = [(USER, "shared"), ("bo", "shared"), ("cy", "apart")]
    asked = [simple(question, attributes={"user.id": user, "session.id": session}) for user, session in sessions]
    links = [{"eval.scored_trace_id": each.id} for each in asked] + [{}]
    judged = [simple(f"Judge this: {question}", attributes=link | {"pilothouse.source": "judge"}) for link in links]
    send(api, *asked, *judged)

    assert api.post(ERASURES, json={"user": USER}).json()["erasure"]["counts"]["judge_traces"] == 3
    wait_for(lambda: api.get(f"/api/traces/{asked[0].id}").status_code == 404)
    assert [api.get(f"/api/traces/{each.id}").status_code for each in judged] == [404, 404, 200, 404]


def test_a_trace_that_only_shares_a_word_of_the_index_with_theirs_stays(api):
    user, stranger = "customer-13362733", "customer-14235720"
    assert facet(":user", user) == facet(":user", stranger)
    theirs = simple(attributes={"user.id": user})
    send(api, theirs, simple(attributes={"user.id": stranger}), simple(attributes={"user.id": "bo", "enduser.id": 42}))

    assert [preview(api, each)["counts"]["traces"] for each in (user, stranger, "42")] == [1, 1, 1]


def fill(http, model, user, word):
    """Leaves the word in every place that copies what a user says."""
    http.headers["x-user"] = "staff"
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + word.encode() + bytes(4000)).decode()
    trace = simple(f"My {word} hurts", f"Rest the {word}", attributes={"user.id": user, "scan": image}, ago=0, took=0.1)
    send(http, trace)
    http.post(f"/api/traces/{trace.id}/scores", json={"name": "feedback", "value": 0, "comment": word})
    wait_for(lambda: len(http.get(f"/api/traces/{trace.id}").json()["trace"]["scores"]) == 2)
    http.headers["x-user"] = user
    helper = next(each for each in http.get("/api/agents").json()["agents"] if each["name"] == "Helper")
    judging, model.script = model.script, calling(("save_memory", {"content": f"Has {word}"}))
    form = {"data": {"prompt": word}, "files": {"attachments[]": ("notes.txt", word)}}
    http.post(f"/api/agents/{helper['id']}/test", **form).raise_for_status()
    own = http.post(f"/api/agents/{helper['id']}/conversations", json={}).json()["conversation"]["id"]
    model.script = calling(("ask_user", {"question": f"Which {word}?"}))
    assert run(http, helper, word, context_id=own)["status"] == "awaiting_input"
    model.script, http.headers["x-user"] = judging, "staff"
    for data in (word, word + secrets.token_hex(100_000)):
        post(http, visit(http, own), event(data)).raise_for_status()


@pytest.mark.slow
def test_no_file_holds_their_words_afterwards(hosted, database_url, model):
    http = hosted(auth=lambda request: request.headers.get("x-user", "staff"), database_url=database_url)
    connect(http, model)
    helper = new_agent(http, tools=["memory", "ask"])
    model.script = lambda prompt: Reply(json.dumps({"reason": json.dumps(prompt.body["messages"][-1]), "score": 0.1}))
    send(http, simple("Hello", ago=600))
    judged = {"agent_id": observed(http, "desk")["id"], "name": "Kind", "criteria": [POLITE], "judge_model": JUDGE}
    rule = judged | {"sample_rate": 1, "quiet_seconds": 0}
    http.post("/api/live_scoring/rules", json={"rule": rule}).raise_for_status()
    fill(http, model, "bystander", "borborygmus")
    fill(http, model, USER, WORD)
    sampled = http.post("/api/evaluations", json={"evaluation": judged | {"judge_kind": "llm"}}).json()["run"]
    sampling = f"/api/evaluations/{sampled['evaluation_id']}/runs/{sampled['id']}"
    assert WORD in http.get(sampling).text

    def holding(word):
        return files_holding(word, stored_files(http.console.platform.settings.data_dir, database_url))

    assert len(holding(WORD)) >= 6
    assert [each["kind"] for each in preview(http)["kept"]] == ["audit"]
    with http.console.platform.database.write("default") as session:  # So that any other copy of the id shows.
        session.execute(delete(AuditEvent))
    erasure = erase(http)

    assert (holding(WORD), holding(USER), erasure["files_rewritten"]) == ([], [], True)
    assert erasure["counts"] | {"judge_traces": 0} == {
        "traces": 3,
        "judge_traces": 0,
        "scores": 2,
        "runs": 2,
        "conversations": 1,
        "recordings": 2,
        "memories": 1,
        "sampled_results": 1,
    }
    assert (WORD in http.get(sampling).text, len(http.get(sampling).json()["run"]["results"])) == (False, 2)
    assert not any(preview(http)["counts"].values())
    assert preview(http, "bystander")["counts"] | {"judge_traces": 0} == erasure["counts"] | {"judge_traces": 0}
    assert http.get(f"/api/agents/{helper['id']}/memories").json()["memories"][0]["content"] == "Has borborygmus"


@pytest.mark.slow
def test_an_erasure_goes_on_after_its_process_is_killed(serve):
    rng, server = random.Random(1), serve(env={"PILOTHOUSE_JOB_LEASE": "2s"})
    with server.client() as http:
        users = [rng.choice([USER, USER, "bo"]) for _ in range(2400)]
        send(http, *(simple(WORD if user == USER else "Hello", attributes={"user.id": user}) for user in users))
        erasure = http.post(ERASURES, json={"user": USER}).json()["erasure"]
        wait_for(lambda: http.get("/api/data/space").json()["traces"]["count"] < len(users))
    server.kill()
    server.restart()
    with server.client() as http:
        assert finished(http, erasure)["counts"]["traces"] == users.count(USER)
        assert http.get("/api/data/space").json()["traces"]["count"] == users.count("bo")
    assert files_holding(WORD, stored_files(server.data_dir)) == []
