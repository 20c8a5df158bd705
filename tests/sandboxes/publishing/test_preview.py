import base64
import os
import shutil
import subprocess
import zlib

import pytest

from pilothouse.github.git import git_environment
from pilothouse.sandboxes.local.backend import LocalBackend
from pilothouse.sandboxes.publishing.diffs import CUT, checkout_diff
from pilothouse.sandboxes.records import load_sandbox, session_of
from tests.sandboxes.publishing.conftest import BASE, LEAKED
from tests.support.publishing import change, preview, route, ticked
from tests.support.sandboxes import TINY_TOKEN, boot, commit, git, new_repository, workspace_of


def backend_and_session(http, sandbox):
    sandboxes = http.console._api.state.sandboxes
    record = load_sandbox(sandboxes.platform, "default", sandbox["id"])
    return sandboxes.backend_of(record), session_of(sandboxes.platform, record)


def refusals(files):
    return {path: file["refusal_code"] for path, file in files.items()}


def test_each_change_has_its_diff_or_its_refusal(http, sandbox, tmp_path):
    assert preview(http, sandbox) == {}
    allowed = {
        "app/tools.py": BASE["app/tools.py"].replace("line 20", "twenty"),
        "app/old.py": None,
        "leak.py": "x = 1\n",
        "settings.py": "URL = 'postgresql://user:password@localhost'\ngithub_pat_environment_variable_name = 1\n",
        "exactly.txt": "e" * 2**20,
    }
    secrets = {
        "runtime.py": f"KEY = '{TINY_TOKEN}'",
        "encoded.bin": b"\0" + base64.b64encode(TINY_TOKEN.encode()),
        "token.txt": f"x{LEAKED}",
        "fine.txt": "github_pat_11" + "Ab3" * 25,
        "copied.json": '{"accessToken": "sk-ant-oat01-' + "x" * 40 + '"}',
        f"named-{TINY_TOKEN}": "",
    }
    others = {".GitHub/workflows/ci.yml": "on: push", "huge.txt": "h" * (2**20 + 1), "big.txt": None, ".GIT/x": ""}
    unlisted = {"debug.log": "", "crlf.txt": BASE["crlf.txt"], "a/.credentials.json": "{}", ".codex/auth.json": "{}"}
    app = change(http, sandbox, allowed | secrets | others | unlisted | {os.fsdecode(b"caf\xe9"): ""})
    (app / "link").symlink_to(tmp_path)
    git(app, "init", "--template=", "nested")
    os.mkfifo(app / "pipe")

    reply = http.post(route(sandbox, "/preview"))
    files = {file["path"]: file for file in reply.json()["files"]}
    assert refusals(files) == {
        **dict.fromkeys(allowed),
        **dict.fromkeys([*list(secrets)[:-1], "named-[REDACTED]"], "secret"),
        ".GitHub/workflows/ci.yml": "github_folder",
        "huge.txt": "too_large",
        "big.txt": "too_large",
        ".GIT/x": "bad_name",
        "caf\ufffd": "bad_name",
        "link": "symlink",
        "nested": "submodule",
    }
    assert all(bool(file["refusal"]) != bool(file["diff"] and file["digest"]) for file in files.values())
    assert "@@ -18,7 +18,7 @@" in files["app/tools.py"]["diff"]
    assert "-line 20\n+twenty\n" in files["app/tools.py"]["diff"]
    assert "-TOKEN = '[REDACTED]'\n" in files["leak.py"]["diff"]
    assert "user:password@" in files["settings.py"]["diff"]
    assert [files[path]["status"] for path in allowed] == ["modified", "deleted", "modified", "added", "added"]

    backend, session = backend_and_session(http, sandbox)
    diff = checkout_diff(backend, session, 2**22)
    assert "+KEY = '[REDACTED]'" in diff
    assert "b/huge.txt\nnew file mode 100644\nLeft out: a file over 1 MB.\n" in diff
    for text in (reply.text, diff, http.get(route(sandbox, "/patch")).text):
        assert not any(secret in text for secret in (TINY_TOKEN, LEAKED, "sk-ant-oat", "credentials.json"))
    cut = checkout_diff(backend, session, 700)
    assert len(cut.encode()) <= 700
    assert cut.endswith(CUT)
    assert diff.startswith(cut.removesuffix(CUT))

    refused = http.get(route(sandbox, "/patch"), params={"paths[]": ["app/old.py", "link", "runtime.py"]}).json()
    assert [error.partition(":")[0] for error in refused["errors"]] == ["link", "runtime.py"]


def test_nothing_of_the_checkouts_git_setup_runs_and_no_link_leads_outside(http, sandbox, tmp_path):
    mark, outside = tmp_path / "ran", tmp_path / "outside"
    script = f"#!/bin/sh\ntouch {mark}\ncat\n"
    app = change(http, sandbox, {".gitattributes": "* filter=x diff=x\n", "hook": script, "run.sh": "echo ho\n"})
    (app / "hook").chmod(0o755)
    for folder in (app, app / "nested"):
        git(app, "init", "--template=", folder)
        for name in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
            git(folder, "config", name, app / "hook")
    change(http, sandbox, {".git/info/exclude": "hook\n", str(outside / "inner.txt"): "private"})
    shutil.rmtree(app / "folder")
    (app / "folder").symlink_to(outside)

    assert refusals(preview(http, sandbox)) == {
        **dict.fromkeys([".gitattributes", "hook", "run.sh", "folder/inner.txt"]),
        "folder": "symlink",
        "nested": "submodule",
    }
    assert "private" not in http.get(route(sandbox, "/patch")).raise_for_status().text
    assert not mark.exists()
    backend, session = backend_and_session(http, sandbox)
    assert backend.read_file(session, "folder") == bytes(outside)
    assert backend.read_file(session, "folder/inner.txt", base=True) == b"inner\n"
    change(http, sandbox, {".claude/.credentials.json": "{}"})
    for path in ("folder/inner.txt", "../state.json", "/etc", ".git/config", "app", "plain/x", "", "a\0"):
        assert backend.read_file(session, path) is None, path
    assert backend.read_file(session, ".claude/.credentials.json") is None


def test_a_preview_reads_only_so_much_and_a_pattern_reads_on(http, sandbox):
    app = change(http, sandbox, {f"many/{number:03}.txt": "x" for number in range(302)} | {"z/[id].py": "z"})
    assert list(refusals(preview(http, sandbox)).values()) == [None] * 300 + ["not_read"] * 3
    assert http.get(route(sandbox, "/patch")).json()["code"] == "too_many_files"
    assert "z/[id].py" in http.get(route(sandbox, "/patch"), params={"paths[]": "z/[id].py"}).text
    for patterns in (["z/**", "many/3??.txt"], ["**/[id].py", " ./*/30*", ""], ["z/", "many/**/30?.txt", "*.txt"]):
        files = preview(http, sandbox, allowlist=patterns)
        assert [path for path in files if files[path]["digest"]] == ["many/300.txt", "many/301.txt", "z/[id].py"]

    shutil.rmtree(app / "many")
    change(http, sandbox, {f"large/{number:02}": bytes(2**20) for number in range(21)})
    assert list(refusals(preview(http, sandbox)).values()) == [None] * 20 + ["not_read"] * 2
    paths = [f"large/{number:02}" for number in range(11)]
    assert http.get(route(sandbox, "/patch"), params={"paths": paths}).json()["code"] == "too_large"


def test_a_file_that_changed_since_its_preview_is_refused(http, sandbox):
    app = change(http, sandbox, {"a": "1", "b": "2", "c": "3", "d": "4"})
    files = ticked(http, sandbox)
    change(http, sandbox, {"a": "one", "c": None})
    (app / "b").chmod(0o755)
    reply = http.post(route(sandbox, "/patch"), json={"files": files})
    assert (reply.status_code, reply.json()["code"]) == (422, "files_changed")
    assert ": a, b, c." in reply.json()["error"]


def test_another_backend_needs_only_to_read_the_base(http, sandbox, monkeypatch):
    class Plain(LocalBackend):
        base_reader = None

    class WithoutBase(Plain):
        def read_file(self, session, path):
            return super().read_file(session, path)

    change(http, sandbox, {"run.sh": "echo ho\n"})
    expected, sandboxes = preview(http, sandbox), http.console._api.state.sandboxes
    monkeypatch.setattr(sandboxes, "_local", Plain(sandboxes.platform.settings))
    assert preview(http, sandbox) == expected
    monkeypatch.setattr(sandboxes, "_local", WithoutBase(sandboxes.platform.settings))
    assert http.post(route(sandbox, "/preview")).json()["code"] == "unsupported_backend"
    assert not http.get(route(sandbox)).json()["patch_available"]


@pytest.mark.slow
def test_a_submodules_setup_never_runs_and_converted_line_ends_go_as_they_are(http, tmp_path):
    folder = new_repository(tmp_path / "outer", {".gitattributes": "*.bat eol=crlf", "a.bat": "a\n", "b.bat": "b\n"})
    inner = new_repository(folder / "inner", {".gitattributes": "* filter=x"})
    commit(folder, {})
    sandbox = boot(http, folder)
    app = change(http, sandbox, {"a.bat": "a\r\n", "b.bat": "c\r\n"})
    shutil.copytree(inner, app / "inner", dirs_exist_ok=True)
    for name in ("filter.x.clean", "core.fsmonitor"):
        git(app / "inner", "config", name, f"touch {tmp_path / 'ran'}; cat")
    files = preview(http, sandbox)
    assert list(files) == ["b.bat"]
    assert files["b.bat"]["diff"].endswith("-b\n+c\r\n")
    (app / "inner/.git/refs/heads/main").write_text(commit(inner, {}))
    assert refusals(preview(http, sandbox)) == {"b.bat": None, "inner": "submodule"}
    assert not (tmp_path / "ran").exists()
    git(folder, "am", input=http.get(route(sandbox, "/patch")).text)
    assert (folder / "b.bat").read_bytes() == b"c\r\n"


@pytest.mark.slow
def test_an_object_that_was_altered_is_refused(http, repository):
    sandbox = boot(http, repository)
    store = workspace_of(http, sandbox) / "base.git"
    for pack in list(store.glob("objects/pack/*.pack")):
        packed = pack.read_bytes()
        pack.unlink()
        pack.with_suffix(".idx").unlink()
        subprocess.run(
            ["git", f"--git-dir={store}", "unpack-objects", "-q"], input=packed, env=git_environment(), check=True
        )
    blob = git(repository, "rev-parse", "HEAD:run.sh")
    (store / "objects" / blob[:2] / blob[2:]).unlink()
    (store / "objects" / blob[:2] / blob[2:]).write_bytes(zlib.compress(b"blob 9\0echo bye\n"))
    change(http, sandbox, {"run.sh": "echo bye\necho\n"})
    assert http.post(route(sandbox, "/preview")).json()["code"] == "checkout_unreadable"
