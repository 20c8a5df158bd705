"""How to start and query each product, with the calls that its own pages make."""

import sqlite3
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import httpx
from databases import Database
from workload import SPANS, WEEK


class Target(ABC):
    """How to start and query one product. `shift` widens the 7 days by minutes, so that no two reads are alike."""

    ready, requirements = "/healthz", ""

    def __init__(self, exe: Path, port: int, data: Path, database: Database | None = None) -> None:
        self.database = database  # Without one, the product uses its own SQLite.
        self.exe, self.port, self.data, self.bind = exe, port, data, ["--host", "127.0.0.1", "--port", str(port)]
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)

    def call(self, path: str, body: Any = None, **params: Any) -> Any:
        reply = self.http.request("POST" if body else "GET", path, json=body, params=params)
        return {} if reply.status_code == 404 and not body else reply.raise_for_status().json()

    def spans(self) -> int:  # spans stored; overridden where the API counts them directly
        return self.dashboard(0) * SPANS

    def environment(self) -> dict[str, str]:
        return {}

    def sign_in(self, env: dict[str, str]) -> None:  # noqa: B027
        """Before each start."""

    def tune(self) -> None:  # noqa: B027
        """Maintenance that a careful operator would do before searching. The server is stopped."""

    @abstractmethod
    def command(self) -> list[str]: ...
    @abstractmethod
    def newest(self, shift: int, word: str = "") -> int: ...  # rows returned, at most 50
    @abstractmethod
    def trace(self, trace_id: str) -> int: ...  # spans returned, 0 for an unknown trace
    @abstractmethod
    def dashboard(self, shift: int) -> int: ...  # traces counted


class Phoenix(Target):  # the UI's GraphQL queries, less their annotation fields and the list's child spans
    requirements = "arize-phoenix[pg]==20.26.1 opentelemetry-sdk<1.46"  # ImportError with 1.46
    ROW = "spanId name spanKind statusCode startTime latencyMs"
    LAUNCH = """# Its gRPC listener ignores --host and has no setting for it, so move that to loopback here.
from grpc.aio._server import Server; bind = Server.add_insecure_port
Server.add_insecure_port = lambda self, at: bind(self, at.replace("[::]", "127.0.0.1"))
from phoenix.server.main import main; main()"""

    def environment(self) -> dict[str, str]:
        return {"PHOENIX_SQL_DATABASE_URL": self.database.url} if self.database else {}

    def command(self) -> list[str]:
        return [f"{self.exe.parent}/python", "-c", self.LAUNCH, "serve", *self.bind, f"--grpc-port={self.port + 1}"]

    def project(self, fields: str, shift: int = 0) -> Any:
        start, end = (datetime.fromtimestamp(time.time() - ago, UTC).isoformat() for ago in (WEEK + 60 * shift, 0))
        fields = fields.replace("WEEK", f'timeRange: {{start: "{start}", end: "{end}"}}')
        reply = self.call("/graphql", {"query": '{node(id: "UHJvamVjdDox") {... on Project {' + fields + "}}}"})
        if reply.get("errors"):
            raise RuntimeError(reply["errors"])
        return reply["data"]["node"]  # Project:1, the default project

    def spans(self) -> int:
        return int(self.project("recordCount")["recordCount"])

    def newest(self, shift: int, word: str = "") -> int:
        text = f"traceFilterCondition: \"'{word}' in input or '{word}' in output\"" if word else ""
        query = f'spans(first: 50, sort: {{col: startTime, dir: desc}}, filterCondition: "parent_span is None", {text}'
        query += " WEEK) {edges {node {" + self.ROW + " cumulativeTokenCountTotal input {truncatedValue}"
        query += " output {truncatedValue} trace {traceId numSpans costSummary {total {cost}}}}}}"
        return len(self.project(query, shift)["spans"]["edges"])

    def trace(self, trace_id: str) -> int:
        spans = "{spans(first: 1000) {edges {node {" + self.ROW + " parentId attributes}}}}"
        found = self.project(f'trace(traceId: "{trace_id}") {spans}')["trace"]
        return len(found["spans"]["edges"]) if found else 0

    def dashboard(self, shift: int) -> int:
        daily = "s: trace%sTimeSeries(WEEK, timeBinConfig: {scale: DAY}) {data {timestamp %s}}"
        self.project(daily % ("LatencyMsPercentile", "p50 p75 p90 p95 p99 p999 max"), shift)
        self.project(daily % ("TokenCount", "promptTokenCount completionTokenCount totalTokenCount"), shift)
        self.project(daily % ("TokenCost", "promptCost completionCost totalCost"), shift)
        days = self.project(daily % ("CountByStatus", "okCount errorCount totalCount"), shift)["s"]["data"]
        return sum(day["totalCount"] or 0 for day in days)


class MLflow(Target):  # the UI's REST calls, with 5 of the 16 metric queries that its dashboard sends
    ready, requirements, API = "/health", "mlflow==3.19.0 psycopg2-binary", "/ajax-api/3.0/mlflow/traces"

    def command(self) -> list[str]:
        url = self.database and self.database.url.replace("://", "+psycopg2://")
        store = ["--backend-store-uri", url] if url else []
        return [str(self.exe), "server", *self.bind, *store]  # else it makes mlflow.db in the working directory

    def tune(self) -> None:  # without statistics SQLite picks a plan that takes two minutes a search
        if not self.database:
            with closing(sqlite3.connect(self.data / "mlflow.db")) as db:
                db.execute("ANALYZE")

    def metric(self, view: str, name: str, how: str, shift: int = 0, **more: Any) -> int:
        levels = [{"percentile_value": p} for p in (50, 90, 99)] if how == "PERCENTILE" else [{}]
        more["start_time_ms"], more["end_time_ms"] = (int((time.time() - ago) * 1e3) for ago in (WEEK + 60 * shift, 0))
        more["aggregations"] = [{"aggregation_type": how, **level} for level in levels]
        reply = self.call(f"{self.API}/metrics", dict(experiment_ids=["0"], view_type=view, metric_name=name, **more))
        return int(sum(value for point in reply.get("data_points", []) for value in point["values"].values()))

    def spans(self) -> int:
        return self.metric("SPANS", "span_count", "COUNT")

    def newest(self, shift: int, word: str = "") -> int:
        text, since = f"trace.text ILIKE '%{word}%' AND " if word else "", int((time.time() - WEEK - 60 * shift) * 1e3)
        body = {"filter": f"{text}attributes.timestamp_ms > {since}", "max_results": 50, "order_by": ["timestamp DESC"]}
        body["locations"] = [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}]
        return len(self.call(f"{self.API}/search", body).get("traces", []))

    def trace(self, trace_id: str) -> int:
        reply = self.call(f"{self.API}/get", trace_id=f"tr-{trace_id}", allow_partial=True)
        return len(reply.get("trace", {}).get("spans", []))

    def dashboard(self, shift: int) -> int:
        daily = partial(self.metric, shift=shift, time_interval_seconds=86400)
        for name, how in ("latency", "PERCENTILE"), ("input_tokens", "SUM"), ("output_tokens", "SUM"):
            daily("TRACES", name, how)
        daily("SPANS", "total_cost", "SUM", dimensions=["span_model_name"])
        return daily("TRACES", "trace_count", "COUNT", dimensions=["trace_status"])


class Pilothouse(Target):
    def environment(self) -> dict[str, str]:
        """A hundred made-up credentials, which ingest must look for in every span."""
        variables = {f"SERVICE_{n}_API_KEY": "sk-" + sha256(bytes([n])).hexdigest()[:48] for n in range(100)}
        if self.database:
            variables |= {"PILOTHOUSE_DATABASE_URL": self.database.url, "PILOTHOUSE_SECRET_KEY": "made-up-" * 6}
        return variables

    def sign_in(self, env: dict[str, str]) -> None:
        """A console on PostgreSQL is shared, and answers only to a key."""
        if self.database and "authorization" not in self.http.headers:
            command = [self.exe, "keys", "create", "--name", "benchmark", "--data-dir", self.data]
            key = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.strip()
            self.http.headers["authorization"] = f"Bearer {key}"

    def command(self) -> list[str]:
        return [str(self.exe), "serve", *self.bind, "--data-dir", str(self.data)]

    def newest(self, shift: int, word: str = "") -> int:
        return len(self.call("/api/traces", per_page=50, **({"q": word} if word else {}))["traces"])

    def trace(self, trace_id: str) -> int:
        return len(self.call(f"/api/traces/{trace_id}").get("trace", {}).get("spans", []))

    def dashboard(self, shift: int) -> int:
        return int(self.call("/api/metrics", range="7d")["totals"]["requests"])


TARGETS: dict[str, type[Target]] = {"phoenix": Phoenix, "mlflow": MLflow, "pilothouse": Pilothouse}
