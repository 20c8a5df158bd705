"""Projects on a local console."""

from tests.support.sandboxes import settled


def new_project(http, repository, **fields):
    reply = http.post("/api/projects", json={"repository": str(repository), **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()["project"]


def path_of(project, rest=""):
    return f"/api/projects/{project['id']}{rest}"


def project_now(http, project):
    return http.get(path_of(project)).raise_for_status().json()["project"]


def try_boot(http, project, seconds=120):
    """Its sandbox, ready or failed."""
    reply = http.post(path_of(project, "/boot"), json={"confirm": True})
    assert reply.is_success, reply.text
    return settled(http, reply.json()["sandbox"], seconds)


def boot_project(http, project, seconds=120):
    sandbox = try_boot(http, project, seconds)
    assert sandbox["status"] == "ready", sandbox["error_message"]
    return sandbox


def with_scenarios(http, project, keys="a"):
    """Gives it an evaluation that rules score, and answers that one's path."""
    suite = "/api/evaluations/" + http.post(path_of(project, "/evaluation")).raise_for_status().json()["evaluation_id"]
    scenarios = [{"key": key, "prompt": f"Question {key}"} for key in keys]
    http.post(f"{suite}/scenarios", json={"scenarios": scenarios}).raise_for_status()
    http.patch(suite, json={"evaluation": {"judge_kind": "rules"}}).raise_for_status()
    return suite


def start_project_run(http, project, **asked):
    """The run's path."""
    reply = http.post(path_of(project, "/run_evaluation"), json={"confirm": True, **asked})
    assert reply.status_code == 202, reply.text
    return "/api/evaluations/{evaluation_id}/runs/{id}".format(**reply.json()["run"])
