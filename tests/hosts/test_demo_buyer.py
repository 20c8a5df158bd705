"""The browsing agent of `pilothouse demo`."""

import pytest

from pilothouse import LocalOnly
from pilothouse.app.demo.buyer import agent as buyer
from pilothouse.app.demo.buyer.site import serve_supplier_site
from tests.runs.test_browsing import operator
from tests.support.agents import agent_named, answer, run, settled
from tests.support.processes import wait_for


@pytest.mark.slow
def test_it_has_a_person_sign_in_and_review_and_then_orders(hosted, tmp_path, monkeypatch):
    monkeypatch.setattr(buyer, "THINKING_SECONDS", 0)
    supplier = serve_supplier_site(tmp_path)
    http = hosted(auth=LocalOnly(), allow_private_hosts=supplier)
    buyer.add_buyer_agent(http.console, f"http://{supplier}/")
    started = run(http, agent_named(http, "Supplier Orders"), "Order 3 tents")
    command = operator(http, started)
    command("click", selector="button")
    wait_for(lambda: command("status")["url"].endswith("/sign-in"))
    command("type", selector="#name", text="clerk")
    command("type", selector="#password", text="made-up-password")
    command("press_key", key="Enter")
    wait_for(lambda: command("status")["title"].startswith("New order"))
    answer(http, started["input_requests"][0], "Signed in")
    [review] = settled(http, started)["input_requests"]
    answer(http, review, "Looks right")
    assert "is placed for 3 × Two-person tent, $444 in all, to Harbour Road shop" in settled(http, started)["output"]
    lanes = http.get(f"/api/sessions/run/{started['id']}/timeline").json()["lanes"]
    signed_in, reviewed = (entry["start"] for entry in lanes["message"] if entry["role"] == "person")
    _, handoff, filled, checkpoint, placed = (entry["start"] for entry in lanes["tool"])
    assert handoff < signed_in < filled < checkpoint < reviewed < placed
