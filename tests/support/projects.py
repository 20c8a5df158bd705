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
