"""Two servers and a worker behind nginx, under a sub-path, used by an admin and by the member whom they invite."""

import pytest
from playwright.sync_api import expect

from tests.browser.bench import cards, say
from tests.browser.screens import button
from tests.support.agents import agent_named, read_run, trace_of
from tests.support.alerts import attempted, new_channel
from tests.support.cluster import Cluster
from tests.support.members import PASSWORD, sign_in
from tests.support.model_server import Reply, in_turn
from tests.support.nginx import PREFIX
from tests.support.processes import client, wait_for
from tests.support.receivers import Receiver

ADMIN, MEMBER = "ada@example.com", "grace@example.com"
INVITE_AN_ADMIN = """async () => {
  const { csrf_token } = await (await fetch("api/console")).json();
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf_token };
  const body = JSON.stringify({ email: "other@example.com", role: "admin" });
  const reply = await fetch("api/invitations", { method: "POST", headers, body });
  return [reply.status, (await reply.json()).error];
}"""


def signed_in(page, email):
    page.get_by_label("Mail address").fill(email)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()
    return page


@pytest.mark.slow
def test_a_member_approves_a_run_whose_worker_is_killed_and_it_finishes_once(postgres_url, model, visit, tmp_path):
    model.script = in_turn(
        Reply(tool_calls=[("open_case", {"order_id": 1042})]),
        Reply(tool_calls=[("refund", {"order_id": 1042})]),
        Reply("Order 1042 is refunded."),
    )
    env = model.environment | {"LEDGER": tmp_path / "ledger"}
    cluster = Cluster(tmp_path, postgres_url(), app="tests.cluster.team_app:console", s3=True, nginx=True, env=env)
    with cluster, Receiver() as receiver, client(cluster.url) as http:
        cluster.run("users", "create", ADMIN, "--role", "admin", "--password-stdin", stdin=PASSWORD)
        channel = new_channel(sign_in(http, ADMIN), receiver)

        admin = signed_in(visit(cluster.url, expecting=[401]), ADMIN)  # With no slash at its end.
        admin.goto(f"{cluster.url}/settings/organization")
        button(admin, "Invite member").click()
        admin.get_by_label("Mail address").fill(MEMBER)
        button(admin, "Create invitation").click()
        link = admin.get_by_role("dialog").locator("pre").text_content()
        assert link.startswith(f"{cluster.url}/")

        joining = visit(link, expecting=[401, 403])
        joining.get_by_label("Name").fill("Grace")
        joining.get_by_label("Password", exact=True).fill(PASSWORD)
        button(joining, "Join").click()
        expect(joining.get_by_role("navigation", name="Main")).to_be_visible()
        joining.goto(f"{cluster.url}/settings/organization")
        expect(joining.get_by_role("table", name="Members")).to_contain_text(ADMIN)
        expect(button(joining, "Invite member")).to_have_count(0)
        status, refusal = joining.evaluate(INVITE_AN_ADMIN)
        assert (status, "admin" in refusal) == (403, True)

        admin.goto(f"{cluster.url}/agents/{agent_named(http, 'Support')['id']}/run")
        say(admin, "Refund order 1042")
        [notice] = [posted.json for posted in receiver.wait_for(1, 120)]
        assert notice["type"] == "input_request.waiting"
        attempted(http, channel)

        # From the notice's link, in a browser that has no session yet.
        member = signed_in(visit(notice["data"]["url"], expecting=[401]), MEMBER)
        expect(cards(member)).to_contain_text("1042")
        cluster.workers[0].kill()
        button(member, "Approve").click()
        expect(member.get_by_text("No process can take this run yet")).to_be_visible()
        cluster.add("worker")
        for page in (member, admin):
            expect(page.get_by_text("Order 1042 is refunded.").first).to_be_visible(timeout=60_000)

        noticed = {"id": notice["data"]["run_id"]}
        run = wait_for(lambda: (now := read_run(http, noticed))["status"] == "complete" and now)
        first, second = (worker.process.pid for worker in cluster.workers)
        assert (tmp_path / "ledger").read_text() == f"open_case {first}\nrefund {second}\n"
        assert (len(model.prompts), len(receiver.received), len(http.get("/api/runs").json()["runs"])) == (3, 1, 1)
        assert [call["name"] for call in trace_of(http, run)["tool_calls"]] == ["open_case", "refund"]
        assert "Approved by Grace" in str(run["logs"])

        assert all(url.startswith(cluster.url) for page in (admin, joining, member) for url in page.requests)
        landed = cluster.nginx.requests()
        assert {port for port, *_ in landed} == {server.port for server in cluster.servers}
        assert not [each for each in landed if each[3] >= 500 or not each[2].startswith(PREFIX)]
        for page in (admin, joining, member):
            page.close()  # Before the servers stop, which an open event stream would report.
