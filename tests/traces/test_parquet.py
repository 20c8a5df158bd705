import io
import json
from datetime import datetime

import pytest

from tests.support.spans import Trace, send, simple


def exported(api, **filters):
    import pyarrow.parquet

    reply = api.get("/api/traces/export", params={"format": "parquet", **filters}).raise_for_status()
    return pyarrow.parquet.ParquetFile(io.BytesIO(reply.content))


def test_parquet_reads_back_as_the_json_lines_do(api):
    assert exported(api).read().num_rows == 0
    trace = simple("Où est ma commande ?", attributes={"user.id": "7", "mixed": [1, "a"]})
    trace.tool(arguments='{"order": 7}', result="Shipped", parent=trace.spans[0])
    send(api, trace, simple("Left out"))
    api.post(f"/api/traces/{trace.id}/scores", json={"name": "feedback", "value": 0, "comment": "Late"})

    [row], line = exported(api, user="7").read().to_pylist(), api.get("/api/traces/export?user=7").json()

    flat = [name for name, value in row.items() if name not in ("timestamp", "resource_attributes")]
    flat = [name for name in flat if not isinstance(row[name], list)]
    assert {name: row[name] for name in flat} == {name: line[name] for name in flat}
    assert row["timestamp"] == datetime.fromisoformat(line["timestamp"])
    assert [each["content"] for each in row["messages"]] == [each["content"] for each in line["messages"]]
    assert json.loads(row["tool_calls"][0]["arguments"]) == {"order": 7}
    assert [json.loads(each["attributes"]) for each in row["spans"]] == [each["attributes"] for each in line["spans"]]
    assert [(each["value"], each["comment"]) for each in row["scores"]] == [(0, "Late")]


@pytest.mark.slow
def test_a_large_export_is_written_a_group_of_rows_at_a_time(api):
    traces = [Trace() for _ in range(130)]
    send(api, *(trace.chat("word " * 10_000) for trace in traces))
    file = exported(api)
    assert file.num_row_groups > 2
    assert sorted(file.read(["trace_id"])["trace_id"].to_pylist()) == sorted(trace.id for trace in traces)
