import json
import random
import shutil

import pytest

from tests.sandboxes.publishing.conftest import BASE, LEAKED
from tests.support.publishing import change, route, ticked
from tests.support.sandboxes import boot, git, stop_all

ODD_NAMES = [
    'a "quoted" \\ name',
    "tab\there",
    "line\nbreak",
    "-rf",
    "ünï/日本語.md",
    " space ",
    "x b/y",
    "$(id);*",
    "cr\r",
]
PIECES = [
    b"\n",
    b"\n",
    b"\n",
    b"a",
    b"From x",
    b"--- ",
    b"-- ",
    b"@@ -1 +1 @@",
    b"\\",
    b" ",
    b"\x0c",
    "é\u2028".encode(),
]
MESSAGE = (
    "From: Someone <else@example.com>\nWhy.\n---\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\nThe end."
)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mode & 0o100) for path in files}


def test_git_am_and_git_apply_reproduce_the_checkout(http, sandbox, repository, tmp_path):
    chance = random.Random(8)
    app = change(http, sandbox, {"plain": None, "folder/inner.txt": None, "empty": None, "app/old.py": None})
    (app / "folder").rmdir()
    files = {
        **{f"random/{number}": b"".join(chance.choices(PIECES, k=number)) for number in range(40)},
        **{name: name.strip() for name in ODD_NAMES},
        **{f"bare/{name}": "" for name in ODD_NAMES},
        **{f"binary/{name}": b"\0" for name in ODD_NAMES},
        "app/tools.py": BASE["app/tools.py"].replace("line 3\n", "three  \n").removesuffix("\n"),
        "crlf.txt": "one\r\n2\r\n",
        "latin.txt": "th\xe9\n".encode("latin-1"),
        "logo.bin": chance.randbytes(5000),
        "leak.py": "x = 1\n",
        "with space.txt": "no newline\n",
        "plain/now-a-folder": "x\n",
        "folder": "now a file\n",
        "bom.txt": "\ufeffhello\n",
    }
    change(http, sandbox, files)
    for name in ("run.sh", "logo.bin", "bom.txt"):
        (app / name).chmod(0o755)

    title = "Réparer les remboursements, " * 4 + "enfin"
    reply = http.post(route(sandbox, "/patch"), json={"files": ticked(http, sandbox), "title": title, "body": MESSAGE})
    assert reply.headers["content-type"].startswith("text/x-patch"), reply.text
    assert LEAKED not in reply.text
    (patch := tmp_path / "changes.patch").write_bytes(reply.content)
    for command in ("apply", "am"):
        git(tmp_path, "clone", "--template=", repository, command)
        git(tmp_path / command, command, patch)
        assert contents(tmp_path / command) == contents(app)
    author, subject, body = git(tmp_path / "am", "log", "-1", "--format=%an%n%s%n%b").split("\n", 2)
    assert (author, subject, body.split()) == ("Pilothouse", title, MESSAGE.split())

    for lone in ("folder", "plain/now-a-folder"):
        assert "takes the place of" in http.get(route(sandbox, "/patch"), params={"paths[]": lone}).json()["error"]


def test_a_folder_ends_in_a_patch_and_not_a_pull_request(http, sandbox):
    state = http.get(route(sandbox)).json()
    assert (state["available"], state["patch_available"], state["pull_request"]) == (False, True, None)
    assert "folder" in state["unavailable_because"]
    assert http.get(route(sandbox, "/patch")).json()["code"] == "no_changes"
    change(http, sandbox, {"a": "1"})
    asked = {"files": ticked(http, sandbox), "title": "T", "branch": "b"}
    assert http.post(route(sandbox), json=asked).json()["code"] == "cannot_write"
    assert http.post(route(sandbox, "/patch"), json=asked | {"body": LEAKED}).json()["code"] == "secret"
    assert http.get(route(sandbox, "/patch"), headers={"Authorization": ""}).status_code == 403


@pytest.mark.slow
def test_the_commands_show_the_diff_and_write_the_patch(serve, repository, tmp_path):
    server = serve()
    with server.client((server.data_dir / "operator_token").read_text().strip()) as http:
        http.server = server
        try:
            sandbox = boot(http, repository)
            app = change(http, sandbox, {"app/old.py": "new\n", "crlf.txt": "é\r\n", ".github/x": ""})
            shown = server.run("sandboxes", "diff", sandbox["id"], "app")
            assert shown.stdout.endswith("@@ -1 +1 @@\n-old\n+new\n")
            assert "Left out .github/x" in shown.stderr
            assert len(json.loads(server.run("sandboxes", "diff", sandbox["id"], "--json").stdout)["files"]) == 3
            git(tmp_path, "clone", repository, "own")
            git(tmp_path / "own", "am", input=server.run("sandboxes", "patch", sandbox["id"], "--title", "New").stdout)
            shutil.rmtree(app / ".github")
            assert contents(tmp_path / "own") == contents(app)
        finally:
            stop_all(http)
