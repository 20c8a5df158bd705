import os

import pytest

from tests.support.facade import call, key_with
from tests.support.processes import client, run_pilothouse
from tests.support.sandboxes import commit, git, new_repository

CATALOGS, EVALS = "/api/scenario_catalogs", ".pilothouse/evals"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        f"{EVALS}/desk.yml": "\ufeffsuite: desk\r\nscenarios: [Hello]\r\n",
        f"{EVALS}/Unnamed.YAML": "scenarios: [Hi]",
        f"{EVALS}/deeper/no.yml": "scenarios: [No]",
        f"{EVALS}/notes.md": "Not a catalog",
        "broken/fine.yml": "scenarios: [Fine]",
        "broken/torn.yml": "scenarios: [",
        "twice/a.yml": "suite: same\nscenarios: [A]",
        "twice/b.yml": "suite: same\nscenarios: [B]",
    }
    folder = new_repository(tmp_path_factory.mktemp("catalogs") / "my shop", files)
    git(folder, "switch", "--create", "feature/more")
    (folder / EVALS / "link.yml").symlink_to("../../broken/fine.yml")
    commit(folder, {f"{EVALS}/desk.yml": "suite: desk\nscenarios: [Hello, Goodbye]"})
    git(folder, "switch", "main")
    (folder / EVALS / "desk.yml").write_text("Not committed")
    return folder


def imported(http, repository, **fields):
    reply = http.post(CATALOGS, json={"repository": str(repository), **fields})
    assert reply.status_code == 201, reply.text
    assert {each["source_kind"] for each in reply.json()["catalogs"]} == {"repository"}
    return {each["source_path"]: each["scenario_count"] for each in reply.json()["catalogs"]}


def refusal(http, repository, **fields):
    reply = http.post(CATALOGS, json={"repository": str(repository), **fields})
    assert reply.status_code in (403, 422), reply.text
    return reply.json()["error"]


def test_with_no_ref_the_source_names_the_branch_that_is_the_default_now(admin, github, folder):
    git(github.add_repository("acme/shop", folder), "symbolic-ref", "HEAD", "refs/heads/feature/more")
    github.link_app(admin, "acme/shop")
    github.repositories["acme/shop"].default_branch = "feature/more"
    assert imported(admin, "acme/shop", path=f"{EVALS}/desk.yml") == {f"acme/shop@feature/more:{EVALS}/desk.yml": 2}


def test_every_document_directly_in_the_folder_is_imported_at_the_ref(admin, github, folder):
    github.add_repository("acme/shop", folder)
    github.link_app(admin, "acme/shop")
    at_main = {f"acme/shop@main:{EVALS}/desk.yml": 1, f"acme/shop@main:{EVALS}/Unnamed.YAML": 1}
    assert imported(admin, "acme/shop", ref="", path="") == at_main
    github.largest_tree = 6
    assert sorted(imported(admin, "acme/shop", ref="feature/more", path=f"/{EVALS}/").values()) == [1, 2]
    github.largest_tree = 100
    with client(admin.base_url) as program:
        program.headers["Authorization"] = f"Bearer {key_with(admin)['token']}"
        answer = call(program, "catalogs_import", repository="acme/shop", path=f"./{EVALS}/desk.yml")
    assert [(diff["key"], diff["removed"]) for diff in answer["diffs"]] == [("desk", 1)]

    assert "names no commit" in refusal(admin, "acme/shop", ref="gone")
    assert refusal(admin, "acme/shop", path="broken").startswith("broken/torn.yml: ")
    assert len(admin.get(CATALOGS).json()["catalogs"]) == 2


def test_an_unchosen_repository_needs_manage_github_and_a_folder_a_local_console(admin, sign_in, github, folder):
    github.add_repository("acme/shop", folder)
    github.connect_oauth(admin)
    github.requests.clear()
    assert "manage_github" in refusal(sign_in("member"), "acme/shop")
    assert not github.requests
    assert len(imported(admin, "acme/shop")) == 2
    assert "Only a local console" in refusal(admin, folder)
    assert "owner/name" in refusal(admin, "acme/..")


def test_a_folder_is_read_at_its_commit_and_says_what_is_wrong_with_it(operator, folder, tmp_path):
    assert imported(operator, f"{folder}/", path=f"{EVALS}/desk.yml") == {f"{folder}@main:{EVALS}/desk.yml": 1}
    for catalog in operator.get(CATALOGS).json()["catalogs"]:
        operator.delete(f"{CATALOGS}/{catalog['id']}")
    git(tmp_path, "init", "empty")
    for name, fields, expected in [
        (tmp_path / "absent", {}, "There is no folder"),
        (tmp_path, {}, "is not a git repository"),
        (tmp_path / "empty", {}, "has no commit yet"),
        (folder / "twice", {}, f"inside the repository {folder}"),
        (folder / "README.md", {}, "is a file"),
        ("./shop", {}, "whole path"),
        (folder, {"ref": "--output=x"}, "names no commit"),
        (folder, {"path": "../.."}, "has no file"),
        (folder, {"path": "twice"}, "both have the key `same`"),
        (folder, {"document": "scenarios: [A]"}, "Give one of"),
    ]:
        assert expected in refusal(operator, name, **fields)
    with client(operator.base_url) as visitor:
        assert "operator token" in refusal(visitor, folder)


@pytest.mark.slow
def test_the_command_imports_from_a_repository(operator, folder, tmp_path):
    env = {"HOME": str(folder), "PYTHONPATH": os.environ.get("PYTHONPATH", ""), "PATH": os.environ["PATH"]}
    env |= {"XDG_DATA_HOME": str(tmp_path), "PILOTHOUSE_API_KEY": operator.headers["Authorization"].split()[1]}
    asked = ["--repository", ".", "--ref", "feature/more", "--preview", "--url", operator.base_url]
    done = run_pilothouse("catalogs", "import", f"{EVALS}/desk.yml", *asked, env=env)
    assert "desk would be created. Scenarios: 2 added" in done.stdout, done.stderr
