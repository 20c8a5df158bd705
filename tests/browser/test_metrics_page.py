import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.runs import Run, exchange, send
from tests.browser.screens import add_filter, button, region, rows

PANELS = ["Requests", "Latency", "Errors", "Tokens", "Cost", "Tool calls"]
RAILS = ["Agents", "Models", "Slowest actions", "Tools", "Errors by type"]


def send_traffic(console):
    """In the last day: 40 runs of Support, and 6 of Billing that time out together. The day before: 10 slow ones."""
    support = [exchange("Hi", ago=600 + n * 1800, ms=1000, attributes={"agent.action": "reply"}) for n in range(40)]
    for run in support[:3]:
        run.tool("find_order")
    staging = {"deployment.environment.name": "staging"}
    spike = datetime.now(UTC) - timedelta(hours=22)
    billing = [exchange("Pay", agent="Billing", at=spike, error="Timed out", resource=staging) for _ in range(6)]
    send(console, *support, *billing, *(exchange("Earlier", ago=100_000, ms=4000) for _ in range(10)))


def signal(page, name):
    return region(page, "Signals").get_by_role("article", name=name)


def point_at_bar(page, panel):
    """Moves the pointer to the foot of the first bar of a chart."""
    chart = region(page, f"{panel} chart").get_by_role("slider")
    bars = chart.locator("path[fill^=var]:not([d=''])").last.bounding_box()
    page.mouse.move(bars["x"] + 1, bars["y"] + bars["height"] - 2)
    return chart


def test_the_whole_dashboard_is_one_screen_from_one_request(console, visit):
    send_traffic(console)
    page = visit(f"{console.url}/metrics")
    for name in ["Signals", *(f"{panel} chart" for panel in PANELS), *RAILS]:
        expect(region(page, name)).to_be_in_viewport(ratio=0.99)
    assert len([url for url in page.requests if re.search("/api/(metrics|traces)", url)]) == 1

    expect(signal(page, "Requests").get_by_role("link")).to_have_text("46")
    expect(signal(page, "Error rate")).to_contain_text("6 errors · 0 rate-limited")
    tones = {
        "Requests": "success",
        "Latency": "success",
        "Error rate": "danger",
        "Tokens": "neutral",
        "Cost": "neutral",
    }
    for name, tone in tones.items():
        expect(signal(page, name).locator("[data-tone]")).to_have_attribute("data-tone", tone)
    assert signal(page, "Requests").locator("path[fill=none]").get_attribute("d").count(",") == 24
    expect(region(page, "Errors by type").get_by_role("link")).to_have_count(5)
    for panel in ("Latency", "Errors"):
        expect(region(page, f"{panel} chart").locator("svg")).to_contain_text("Billing")
    expect(page.get_by_text("production", exact=True)).to_be_visible()

    expect(page.get_by_text("live · 15 min buckets")).to_be_visible()
    button(page, "7d").click()
    expect(page.get_by_text("live · 2 h buckets")).to_be_visible()
    expect(signal(page, "Requests").get_by_role("link")).to_have_text("56")


def test_filters_narrow_everything_but_the_list_of_agents(console, visit):
    send_traffic(console)
    page = visit(f"{console.url}/metrics")
    requests, agents = signal(page, "Requests").get_by_role("link"), region(page, "Agents")

    button(agents, "Billing").click()
    expect(requests).to_have_text("6")
    expect(page.get_by_role("combobox", name="Agent")).to_have_value("Billing")
    expect(region(page, "Tools")).to_contain_text("No tool calls")
    expect(agents.get_by_role("button")).to_have_text(["Support", "Billing"])
    button(agents, "Billing").click()
    expect(requests).to_have_text("46")

    page.get_by_role("combobox", name="Agent").select_option("Support")
    expect(requests).to_have_text("40")
    add_filter(page, "Environment")
    page.get_by_role("option", name="staging").click()
    expect(page.get_by_text("No traffic matches")).to_be_visible()


@pytest.mark.slow
def test_a_bar_or_a_row_opens_exactly_its_traces(console, visit):
    send_traffic(console)
    page = visit(f"{console.url}/metrics")

    point_at_bar(page, "Errors")
    page.mouse.down()
    page.mouse.up()
    expect(page).to_have_url(re.compile("error_class=timeout.*runs_only=true"))
    expect(page.get_by_text("6 traces", exact=True)).to_be_visible()

    for rail, name, count in [("Tools", "find_order", 3), ("Slowest actions", "reply", 40), ("Models", "gpt-4o", 46)]:
        page.go_back()
        region(page, rail).get_by_role("link", name=name).first.click()
        expect(page.get_by_text(f"{count} traces", exact=True)).to_be_attached()


def test_chart_and_table_show_the_same_instant_in_the_viewers_zone(console, visit):
    began = (datetime.now(UTC) - timedelta(minutes=20)).replace(second=30)
    local = began.astimezone(ZoneInfo("Asia/Tokyo"))
    send(console, exchange("When?", at=began))
    page = visit(f"{console.url}/metrics?range=1h", timezone_id="Asia/Tokyo")

    chart = point_at_bar(page, "Requests")
    expect(chart).to_contain_text(f"{local:%H:%M} – ")
    expect(chart).to_contain_text(f"{began:%Y-%m-%d %H:%M}:00 UTC")
    chart.dispatch_event("keydown", {"key": "Enter"})
    shown = rows(page).locator("time:visible")
    expect(shown).to_have_text(f"{local:%H:%M:%S}")
    expect(shown).to_have_attribute("title", f"{began:%Y-%m-%d %H:%M:%S} UTC")


def test_an_empty_window_says_so_until_traffic_comes_and_a_release_draws_a_marker(console, visit):
    page = visit(f"{console.url}/metrics")
    expect(page.get_by_text("No traffic yet")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(0)
    releases = [("1.0.0", 200_000), ("1.1.0", 3600)]
    send(console, *(exchange("Hi", ago=ago, resource={"service.version": release}) for release, ago in releases))
    expect(region(page, "Requests chart").locator("svg")).to_contain_text("1.1.0")


@pytest.mark.slow
def test_a_tool_calls_bar_opens_only_traces_with_tools(console, visit):
    at = datetime.now(UTC) - timedelta(hours=2)
    runs = [exchange("With", at=at), exchange("Without", at=at)]
    runs[0].tool("find_order")
    send(console, *runs)
    page = visit(f"{console.url}/console/metrics")
    page.get_by_role("group", name="Tool calls over time").locator("a").click()
    expect(page.locator("tbody tr")).to_have_count(1)

    page.goto("/metrics")
    point_at_bar(page, "Tool calls")
    page.mouse.down()
    page.mouse.up()
    expect(rows(page)).to_have_count(1)
    page.get_by_role("button", name=re.compile("Remove.*Tool calls")).click()
    expect(rows(page)).to_have_count(2)


@pytest.mark.slow
def test_long_figures_keep_all_their_characters(console, visit):
    dear = Run("Dear", ms=800_000)
    dear.chat(model="gpt-4o", tokens=(4000, 40))
    cheap = Run("Cheap", error="Timed out")
    cheap.chat(tokens=(100, 20))
    send(console, dear, cheap, exchange("Old", at=datetime(2024, 12, 28, tzinfo=UTC)))
    page = visit(f"{console.url}/metrics")
    expect(region(page, "Agents")).to_contain_text("$0.0104")
    axis = region(page, "Latency chart").locator("svg")
    assert axis.get_by_text("13m 20s").bounding_box()["x"] >= axis.bounding_box()["x"]
    room = """cell => {
        const text = new Range();
        text.selectNodeContents(cell);
        return text.getBoundingClientRect().left - cell.getBoundingClientRect().left;
    }"""
    assert region(page, "Agents").get_by_role("cell", name="$0.000027").evaluate(room) >= 6
    page.goto("/traces")
    assert page.get_by_text("Dec 28, 2024").evaluate("date => date.scrollWidth <= date.clientWidth")


def test_the_plain_error_sparkline_weighs_buckets_by_their_requests(console, visit):
    buckets = console.get("/api/metrics").json()["series"]
    at = [datetime.fromisoformat(bucket["ts"]) + timedelta(seconds=1) for bucket in buckets]
    failed = [exchange("Hi", at=at[index], error="Timed out") for index in (9, 41)]
    send(console, *failed, *(exchange("Hi", at=at[10]) for _ in range(3)))
    signals = visit(f"{console.url}/console/metrics").locator(".signal", has_text="Error rate")
    expect(signals.locator("path")).to_have_attribute("d", "M2.5,75.0L10.5,0.0h0.001")
