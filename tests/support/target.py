"""An agent that runs elsewhere: an endpoint that answers, and reports its spans to a console."""

import json
import threading

from tests.support.local_server import Answer, LocalServer
from tests.support.processes import wait_for
from tests.support.spans import Trace, send, simple, turn

ANSWER = "Order 1042 left the depot today and arrives on Friday."


def observed(http, release=None, **options):
    send(http, simple(**options), resource={"service.version": release})
    return wait_for(lambda: http.get("/api/agents").json()["agents"])[0]


def give_target(http, agent, url, **headers):
    return http.put(f"/api/agents/{agent['id']}/target", json={"url": url, "headers": headers})


class TargetServer(LocalServer):
    """`late` is how long after its reply the spans leave: 0 for before it, and None for never."""

    def __init__(self, console):
        self.console, self.requests = console, []
        self.late, self.release, self.tools, self.replies = 0, None, ["look_up_order"], []

    def answer(self, path, headers, body):
        request = json.loads(body)
        self.requests.append({"path": path, "headers": headers, **request})
        if self.replies:
            return self.replies.pop(0)
        if self.late is not None:
            spans, resource = self._spans(headers["traceparent"], request), {"service.version": self.release}
            # Children first, and in two requests, as a full batch would send them.
            exporter = threading.Timer(
                self.late, lambda: [send(self.console, *part, resource=resource) for part in (spans[1:], spans[:1])]
            )
            exporter.start()
            exporter.join(0 if self.late else None)
        return Answer(200, json.dumps({"output": ANSWER}).encode())

    def _spans(self, traceparent, request):
        _, trace_id, parent_id, _ = traceparent.split("-")
        trace = Trace(0, trace_id)
        root = trace.agent("staging desk", parent={"spanId": parent_id}, took=0.003)
        for tool in self.tools:
            trace.tool(tool, '{"order_id": 1042}', "Friday", parent=root, took=0.001)
        asked = [turn(message["role"], message["content"]) for message in request["messages"]]
        trace.chat(asked, ANSWER, model=request["model"], parent=root, at=0.001, took=0.001)
        return trace.spans
