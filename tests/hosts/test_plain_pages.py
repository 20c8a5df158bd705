"""The pages under /console, read as a browser without JavaScript would."""

import json
from html.parser import HTMLParser

import pytest
from opentelemetry.trace import StatusCode

import pilothouse

MARKUP = '<script>alert(1)</script><img src=x onerror="alert(1)">'


class Page(HTMLParser):
    def __init__(self, response, status=200):
        super().__init__()
        assert response.status_code == status, response.text
        assert response.headers["Content-Type"].startswith("text/html")
        self.elements, self.text = [], ""
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def all(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]

    def links(self, containing):
        return [link["href"] for link in self.all("a") if containing in link["href"]]


@pytest.fixture
def record(api, provider, tracer):
    sending = pilothouse.instrument(api.server.url, api.key, capture_bodies=True, tracer_provider=provider)

    def record_run(question, answer="On its way.", agent="Support", model="gpt-5-mini", error=None, parts=(), **more):
        agent_attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
        said = {
            "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": question}, *parts]}],
            "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": answer}]}],
        }
        call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model, **more}
        call |= {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100}
        with tracer.start_as_current_span(f"run {agent}", attributes=agent_attributes) as run:
            tracer.start_span("chat", attributes=call | {key: json.dumps(value) for key, value in said.items()}).end()
            if error:
                run.set_status(StatusCode.ERROR, error)
        assert sending.flush(30)
        return f"/console/traces/{run.get_span_context().trace_id:032x}"

    return record_run


def test_an_empty_console_says_how_to_send_a_trace(api):
    text = Page(api.get("/console", follow_redirects=True)).text
    assert f"OTEL_EXPORTER_OTLP_ENDPOINT={api.server.url}\n" in text
    assert "OTEL_EXPORTER_OTLP_HEADERS" in text
    assert "No traffic" in Page(api.get("/console/metrics")).text


def test_the_list_searches_filters_and_pages(api, record):
    tent, boots, failed = record("my tent"), record("my boots"), record("my tent", agent="Guide", error="timed out")

    def listed(**filters):
        return Page(api.get("/console/traces", params=filters)).links("/console/traces/")

    assert listed(q="", agent="", status="", minutes="") == [failed, boots, tent]
    assert listed(q="tent") == [failed, tent]
    assert listed(q="tent", agent="Support") == [tent]
    assert listed(status="error") == [failed]
    [older] = Page(api.get("/console/traces?q=tent&per_page=1")).links("before=")
    assert Page(api.get(older)).links("/console/traces/") == [tent]


def test_a_trace_shows_its_conversation_waterfall_and_raw_attributes(api, record):
    page = Page(api.get(record("Where is it?", "It is **here**.", order_ref=107505301260286111)))
    assert page.text.index("Where is it?") < page.text.index("It is here.")
    assert "~$0.000" in page.text
    assert len(page.all("strong")) == 1
    assert len(page.all("rect")) == 2
    assert "107505301260286111" in Page(api.get(page.links("?span=")[1])).text


def test_a_trace_without_messages_names_the_switch(api, provider, record):
    pilothouse.instrument(api.server.url, api.key, tracer_provider=provider)
    text = Page(api.get(record("Where is it?"))).text
    assert "capture_bodies=True" in text
    assert "Where is it?" not in text


def test_metrics_lead_to_their_traces(api, record):
    record("fine")
    failed = record("slow", agent="Guide", error="timed out")
    page = Page(api.get("/console/metrics?range=1h"))
    assert "50.00%" in page.text
    assert Page(api.get(page.links("error_class=timeout")[0])).links("/console/traces/") == [failed]
    assert Page(api.get(page.links("status=error")[-1])).links("/console/traces/") == [failed]
    assert "100.00%" in Page(api.get(page.links("metrics?range=1h&agent=Guide")[0])).text


def test_markup_in_a_trace_stays_text(api, record):
    answer = f"{MARKUP} [x](javascript:alert(1)) ![x](https://pictures.example/a.png)\n\n| a |\n|--:|\n| 1 |"
    remote = {"type": "uri", "modality": "image", "uri": "https://pictures.example/b.png"}
    trace = record(MARKUP, answer, agent=MARKUP, model=MARKUP, error=MARKUP, parts=[remote], **{MARKUP: MARKUP})
    api.post(trace.replace("console", "api") + "/scores", json={"name": MARKUP, "comment": MARKUP}).raise_for_status()
    span = Page(api.get(trace)).links("?span=")[1]

    for path in ("/console/traces", f"/console/traces?q={MARKUP}&user={MARKUP}", trace, span, "/console/metrics"):
        response = api.get(path)
        page = Page(response)
        assert MARKUP in page.text
        assert page.all("script") == page.all("img") == page.links("javascript:") == []
        assert not [name for _, attributes in page.elements for name in attributes if name in ("style", "onerror")]
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_mistakes_get_a_page_that_names_the_cause(api, record, new_tenant):
    assert "minutes" in Page(api.get("/console/traces?minutes=soon"), 422).text
    assert "hours" in Page(api.get("/console/metrics?hours=many"), 422).text
    assert "Not Found" in Page(new_tenant().get(record("mine")), 404).text


@pytest.mark.parametrize("name", ["self", "path", "before", "range", "since", "attr.a b"])
def test_any_parameter_name_is_safe(name, api, record):
    record("one")
    for page in ("traces", "metrics"):
        assert api.get(f"/console/{page}", params={name: "x"}).status_code < 500
