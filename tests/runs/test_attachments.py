import base64

import pytest

from tests.support.agents import connect, new_agent, run, trace_of

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(4000)
PDF = b"%PDF-1.7 " + bytes(100)


def attach(http, agent, *files, **fields):
    return http.post(f"/api/agents/{agent['id']}/test", data=fields, files=[("attachments[]", file) for file in files])


def test_each_kind_reaches_the_model_in_its_own_way_and_stays_in_the_conversation(api, model):
    connect(api, model)
    agent = new_agent(api)
    pinned = api.post(f"/api/agents/{agent['id']}/conversations", json={}).json()["conversation"]["id"]
    files = [
        ("C:\\fakepath\\Sales.CSV", b"\xef\xbb\xbfregion,total\r\nEMEA,3\r\n", "application/vnd.ms-excel"),
        ("photo.jpg", PNG, "image/jpeg"),
        ("terms.pdf", PDF, "application/pdf"),
        ("tool.zip", b"PK\3\4", "application/zip"),
    ]
    done = attach(api, agent, *files, **{"params[context_id]": pinned}).json()["run"]
    assert [(each["filename"], each["kind"]) for each in done["attachments"]] == [
        ("Sales.CSV", "text"),
        ("photo.jpg", "image"),
        ("terms.pdf", "document"),
        ("tool.zip", "file"),
    ]
    text, image, document, other = model.prompts[0].body["messages"][0]["content"]
    assert text["text"] == "[Attached file: Sales.CSV (application/vnd.ms-excel, 25 bytes)]\nregion,total\nEMEA,3\n"
    assert image["image_url"]["url"] == f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    assert document["file"]["file_data"].startswith("data:application/pdf;base64,")
    assert "tool.zip" in other["text"]

    stored = api.get(done["attachments"][1]["url"])
    assert (stored.content, stored.headers["x-content-type-options"]) == (PNG, "nosniff")
    [question] = [message for message in trace_of(api, done)["messages"] if message["role"] == "user"]
    assert api.get(next(part["url"] for part in question["parts"] if part["type"] == "image")).content == PNG
    run(api, agent, "And now?", context_id=pinned)
    assert model.prompts[1].body["messages"][0] == model.prompts[0].body["messages"][0]


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ([("old.csv", "café".encode("cp1252"), "text/csv")], 422, "old.csv is not UTF-8"),
        *(
            ([("wide.csv", "a,b\r\n".encode(encoding), "text/csv")], 422, "wide.csv is not UTF-8")
            for encoding in ("utf-16", "utf-16-le", "utf-16-be")
        ),
        ([("a.txt", b"a", "text/plain")] * 11, 422, "at most 10"),
        ([("big.bin", bytes(21 << 20), "application/zip")], 413, "big.bin is over"),
    ],
)
def test_a_file_that_cannot_be_taken_makes_no_run(api, files, status, words):
    reply = attach(api, new_agent(api), *files, prompt="Read it")
    assert (reply.status_code, api.get("/api/runs").json()["runs"]) == (status, [])
    assert words in reply.json()["error"]


def test_a_long_text_is_cut_and_a_known_secret_in_it_is_masked(api, model):
    connect(api, model)
    done = attach(api, new_agent(api), ("env.txt", b"KEY=sk-made-up-for-tests " + b"x" * 300_000, "text/plain")).json()
    sent = model.prompts[0].body["messages"][0]["content"]
    assert "Only the first 200,000" in sent
    assert len(sent) < 201_000
    assert "sk-made-up" not in sent + api.get(done["run"]["attachments"][0]["url"]).text


def test_logs_and_source_files_are_text_whatever_type_they_are_sent_as(api, model):
    connect(api, model)
    files = [(name, b"words", "application/octet-stream") for name in ("app.LOG", "query.sql", "main.py", "a.toml")]
    done = attach(api, new_agent(api), *files).json()["run"]
    assert [each["kind"] for each in done["attachments"]] == ["text"] * 4
