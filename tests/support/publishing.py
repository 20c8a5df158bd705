"""Changing a sandbox's checkout, and publishing it."""

from tests.support.processes import wait_for
from tests.support.sandboxes import workspace_of


def write(folder, files):
    """None deletes."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def change(http, sandbox, files):
    app = workspace_of(http, sandbox) / "app"
    write(app, files)
    return app


def route(sandbox, rest=""):
    return f"/api/sandboxes/{sandbox['id']}/pull_request{rest}"


def preview(http, sandbox, **fields):
    """The files by path."""
    reply = http.post(route(sandbox, "/preview"), json=fields)
    assert reply.status_code == 200, reply.text
    return {file["path"]: file for file in reply.json()["files"]}


def ticked(http, sandbox, *paths):
    """These, or all that may be published."""
    offered = [file for file in preview(http, sandbox).values() if file["digest"]]
    return [{"path": file["path"], "digest": file["digest"]} for file in offered if file["path"] in paths or not paths]


def ask(http, sandbox, *paths, **fields):
    if not (fields.get("open") or fields.get("regular")):
        usual = {"message": "More"} if fields.get("update") else {"title": "Fix it", "branch": "fix/it"}
        fields = usual | fields | ({} if "files" in fields else {"files": ticked(http, sandbox, *paths)})
    return http.post(route(sandbox), json=fields)


def ended(http, sandbox):
    def read():
        found = http.get(route(sandbox)).json()["pull_request"]
        return found["status"] in ("published", "failed") and found

    return wait_for(read, 120)


def publish(http, sandbox, *paths, **fields):
    reply = ask(http, sandbox, *paths, **fields)
    assert reply.status_code == 202, reply.text
    return ended(http, sandbox)
