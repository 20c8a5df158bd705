"""Where a walk of the routes by id is not enough: what is streamed, stored apart, searched and exported.

Here the second tenant holds records of its own, under the same ids where a sender chooses them.
"""

import base64
import io
import json
import re
import secrets

import pytest
from pyarrow.parquet import ParquetFile

from tests.app.routes import MARK, fill
from tests.support import facade
from tests.support.sample_trace import sample_trace

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def send_twin(http, trace_id, word):
    """A trace that says `word`, and the address of its image, which holds it too."""
    image = base64.b64encode(PNG + word.encode() + bytes(100_000)).decode()
    parts = [
        {"type": "text", "text": word},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
    ]
    attributes = {"prompt.input.messages": json.dumps([{"role": "user", "content": parts}]), "user.id": word}
    http.post("/api/traces", json=sample_trace(trace_id, agent=word, service=word, **attributes)).raise_for_status()
    return "/" + re.search(r'api/traces/\w+/files/[^"]+', http.get(f"/api/traces/{trace_id}").text)[0]


def heard_until(lines, id):
    heard = ""
    while id not in heard:
        heard += next(lines)
    return heard


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_the_stream_blobs_search_and_exports(database, new_tenant, model):
    ours, theirs, word = new_tenant(database), new_tenant(database), f"w{secrets.token_hex(4)}"
    with theirs.stream("GET", "/api/events", params={"after": 0}) as stream:
        ids = fill(ours, model)
        last = facade.key_with(theirs)["id"]
        heard = heard_until(stream.iter_lines(), last)
    assert re.findall(r'"type":"(\w+)"', heard) == ["api_keys"] * 2
    assert len(theirs.get("/api/events/poll", params={"after": 0}).json()["events"]) == 2

    trace = ids["trace"]
    our_file, their_file = f"/api/traces/{trace}/files/{ids['file']}", send_twin(theirs, trace, word)
    assert [ours.get(path).status_code for path in (our_file, their_file)] == [200, 404]
    assert [theirs.get(path).status_code for path in (our_file, their_file)] == [404, 200]
    climbing = f"/api/traces/{trace}/files/..%2F..%2F..%2F{ours.tenant_id}%2Ftraces%2F{trace}%2F{ids['file']}"
    assert theirs.get(climbing).status_code == 404

    for http, own, other in ((ours, MARK, word), (theirs, word, MARK)):
        for query in ({"q": other}, {"q": f"{other[:-1]}*"}, {"service": other}, {"attr.user.id": other}):
            assert http.get("/api/traces", params=query).json()["traces"] == [], query
            assert http.get("/api/traces/export", params=query).text == "", query
        spans, table = (http.get("/api/traces/export", params={"format": each}) for each in ("otlp", "parquet"))
        for text in (spans.text, str(ParquetFile(io.BytesIO(table.content)).read().to_pylist())):
            assert (own in text, other in text) == (True, False)
        assert facade.call(http, "traces_search", q=other)["traces"] == []
        assert http.get("/api/audit_log", params={"q": other}).json()["entries"] == []
        for path in (f"traces?q={own}", f"traces?q={trace[:8]}", "traces/facets", "traces/export", f"traces/{trace}"):
            text = http.get(f"/api/{path}").raise_for_status().text.lower()
            assert (own in text, other in text) == (True, False), path

    theirs.delete("/api/traces", params={"all": True}).raise_for_status()
    assert (theirs.get(their_file).status_code, ours.get(our_file).status_code) == (404, 200)
    assert trace in ours.get("/api/traces", params={"q": MARK}).text
