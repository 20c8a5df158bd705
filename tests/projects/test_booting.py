from tests.support.projects import boot_project, new_project, path_of, project_now
from tests.support.sandboxes import new_repository


def test_the_first_boot_asks_and_a_serving_sandbox_is_kept(operator, tmp_path):
    project = new_project(operator, new_repository(tmp_path / "tiny"))
    refused = operator.post(path_of(project, "/boot"))
    assert (refused.status_code, refused.json()["code"]) == (409, "confirmation_required")
    assert f"This runs {project['repository']}'s code on this machine as " in refused.json()["error"]

    sandbox = boot_project(operator, project)
    assert project_now(operator, project)["sandbox"]["id"] == sandbox["id"]
    assert operator.post(path_of(project, "/boot")).json()["sandbox"]["id"] == sandbox["id"]

    operator.delete(f"/api/sandboxes/{sandbox['id']}").raise_for_status()
    assert operator.post(path_of(project, "/boot")).json()["sandbox"]["id"] != sandbox["id"]
