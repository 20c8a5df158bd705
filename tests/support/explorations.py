"""Short ways to submit candidates, and to decide on them."""

from tests.support.agents import new_agent
from tests.support.suites import new_suite


def own_evaluation(http, **agent):
    """The field that submits to a new agent's suite of one scenario."""
    return {"evaluation_id": new_suite(http, new_agent(http, **agent), "Hello | key: own").rpartition("/")[2]}


def try_submit(http, owner, *candidates):
    given = [{"prompt": each} if isinstance(each, str) else each for each in candidates]
    return http.post("/api/explorations", json=owner | {"candidates": given})


def submit(http, owner, *candidates):
    """The exploration's path."""
    reply = try_submit(http, owner, *candidates)
    assert reply.status_code == 201, reply.text
    return f"/api/explorations/{reply.json()['exploration']['id']}"


def accept(http, exploration, *ids, **fields):
    return http.post(f"{exploration}/accept", json={"candidate_ids": ids, **fields})
