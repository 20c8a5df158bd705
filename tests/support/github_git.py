"""The stand-in's repositories: fetching over smart HTTP, git's objects and refs, and pull requests."""

import base64
import gzip
import os
import secrets
import subprocess

from flask import Blueprint, Response, request

from tests.support import github_shapes as shapes
from tests.support.github_replies import API, fail, grant, paged, permitted, sent_token, server

routes = Blueprint("git", __name__)
REPOSITORY = f"{API}/repos/<owner>/<short>"


def _git(name, *arguments, input=b"", **variables):
    """What it printed, or None if it failed."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **variables}
    folder = server.repositories[name].path
    done = subprocess.run(["git", *arguments], cwd=folder, env=env, input=input, capture_output=True, check=False)
    return None if done.returncode else done.stdout


def _line(name, *arguments, **options):
    return (_git(name, *arguments, **options) or b"").decode().strip()


def _resolve(name, revision, kind="commit"):
    return _line(name, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{{kind}}}")


def _upload_pack(owner, short, *flags, input=b""):
    if sent_token() not in server.tokens:
        fail(401, "Bad credentials", headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    name, protocol = permitted(owner, short, "contents"), request.headers.get("Git-Protocol", "")
    command = ("-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc", *flags, ".")
    return _git(name, *command, input=input, GIT_PROTOCOL=protocol) or b""


@routes.get("/<owner>/<short>.git/info/refs")
def advertise(owner, short):
    refs = _upload_pack(owner, short, "--advertise-refs")
    return Response(
        b"001e# service=git-upload-pack\n0000" + refs, mimetype="application/x-git-upload-pack-advertisement"
    )


@routes.post("/<owner>/<short>.git/git-upload-pack")
def upload_pack(owner, short):
    wanted = gzip.decompress(request.get_data()) if request.content_encoding == "gzip" else request.get_data()
    return Response(_upload_pack(owner, short, input=wanted), mimetype="application/x-git-upload-pack-result")


@routes.get(f"{REPOSITORY}/commits/<path:ref>")
def commit_id(owner, short, ref):
    assert request.headers["Accept"] == "application/vnd.github.sha", "The stand-in gives only a commit's id here."
    return _resolve(permitted(owner, short, "contents"), ref) or fail(422, f"No commit found for SHA: {ref}")


@routes.get(f"{REPOSITORY}/git/blobs/<sha>")
def blob(owner, short, sha):
    name = permitted(owner, short, "contents")
    if (content := _git(name, "cat-file", "blob", sha)) is None:
        fail(404, "Not Found")
    if "raw" in request.headers["Accept"]:
        return Response(content, mimetype="application/vnd.github.raw")
    encoded = {"content": base64.encodebytes(content).decode(), "encoding": "base64", "size": len(content)}
    return shapes.git_object(server, name, "blob", sha) | encoded


@routes.post(f"{REPOSITORY}/git/blobs")
def new_blob(owner, short):
    name, content = permitted(owner, short, "contents", "write"), request.json["content"]
    data = base64.b64decode(content) if request.json.get("encoding") == "base64" else content.encode()
    return shapes.git_object(server, name, "blob", _line(name, "hash-object", "-w", "--stdin", input=data)), 201


def _tree(name, sha, *flags):
    entries = []
    for line in _git(name, "ls-tree", "-z", "--long", *flags, sha).decode().split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        mode, kind, entry, size = facts.split()
        entries.append({"path": path, "mode": mode, "type": kind, "sha": entry})
        entries[-1] |= {"size": int(size)} if kind == "blob" else {}
    most = server.largest_tree if flags else len(entries)
    return shapes.git_object(server, name, "tree", sha) | {"tree": entries[:most], "truncated": len(entries) > most}


@routes.get(f"{REPOSITORY}/git/trees/<sha>")
def tree(owner, short, sha):
    name, flags = permitted(owner, short, "contents"), ("-r", "-t") if "recursive" in request.args else ()
    return _tree(name, _resolve(name, sha, "tree") or fail(404, "Not Found"), *flags)


@routes.post(f"{REPOSITORY}/git/trees")
def new_tree(owner, short):
    name, base = permitted(owner, short, "contents", "write"), request.json.get("base_tree")
    index = {"GIT_INDEX_FILE": str(server.folder / secrets.token_hex(8))}
    if base and _git(name, "read-tree", base, **index) is None:
        fail(422, "base_tree is not a valid tree oid")
    lines = []
    for entry in request.json["tree"]:
        if entry["path"].startswith(".github/workflows/"):
            fail(403, "Resource not accessible by integration")
        if "content" in entry:
            entry = entry | {"sha": _line(name, "hash-object", "-w", "--stdin", input=entry["content"].encode())}
        if entry["sha"] is None and _git(name, "cat-file", "-e", f"{base}:{entry['path']}") is None:
            fail(422, "GitRPC::BadObjectState")
        lines.append(f"{entry['mode'] if entry['sha'] else 0} {entry['sha'] or '0' * 40}\t{entry['path']}\0")
    _git(name, "update-index", "-z", "--index-info", input="".join(lines).encode(), **index)
    return _tree(name, _line(name, "write-tree", **index) or fail(422, "tree.sha is not a valid blob")), 201


def _commit(name, sha):
    tree, parents, author, message = _line(name, "show", "--no-patch", "--format=%T%n%P%n%an%n%B", sha).split("\n", 3)
    return shapes.commit(server, name, sha, tree, parents.split(), author, message)


@routes.get(f"{REPOSITORY}/git/commits/<sha>")
def commit(owner, short, sha):
    name = permitted(owner, short, "contents")
    return _commit(name, _resolve(name, sha) or fail(404, "Not Found"))


@routes.post(f"{REPOSITORY}/git/commits")
def new_commit(owner, short):
    name, asked = permitted(owner, short, "contents", "write"), request.json
    who = {"NAME": asked.get("author", {}).get("name", grant().login), "EMAIL": "noreply@example.com"}
    variables = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in who.items()}
    parents = [word for parent in asked.get("parents", ()) for word in ("-p", parent)]
    sha = _line(name, "commit-tree", asked["tree"], *parents, input=asked["message"].encode(), **variables)
    return _commit(name, sha or fail(422, "Tree or parent SHA does not exist")), 201


@routes.get(f"{REPOSITORY}/git/ref/<path:ref>")
def ref(owner, short, ref):
    name = permitted(owner, short, "contents")
    return shapes.ref(server, name, f"refs/{ref}", _resolve(name, f"refs/{ref}") or fail(404, "Not Found"))


@routes.post(f"{REPOSITORY}/git/refs")
def new_ref(owner, short):
    name, ref, sha = permitted(owner, short, "contents", "write"), request.json["ref"], request.json["sha"]
    if _resolve(name, ref):
        fail(422, "Reference already exists")
    if _git(name, "update-ref", ref, sha, "") is None:
        fail(422, "Reference update failed")
    return shapes.ref(server, name, ref, sha), 201


@routes.patch(f"{REPOSITORY}/git/refs/<path:ref>")
def move_ref(owner, short, ref):
    name, sha = permitted(owner, short, "contents", "write"), request.json["sha"]
    tip = _resolve(name, f"refs/{ref}") or fail(422, "Reference does not exist")
    if not request.json.get("force") and _git(name, "merge-base", "--is-ancestor", tip, sha) is None:
        fail(422, "Update is not a fast forward")
    _git(name, "update-ref", f"refs/{ref}", sha, tip)
    return shapes.ref(server, name, f"refs/{ref}", sha)


def _pull(name, opened):
    return shapes.pull(
        server, name, opened, {end: _resolve(name, f"refs/heads/{opened[end]}") for end in ("head", "base")}
    )


def _invalid_pull(**error):
    fail(422, "Validation Failed", [{"resource": "PullRequest", "code": "custom"} | error])


@routes.post(f"{REPOSITORY}/pulls")
def new_pull(owner, short):
    name, asked = permitted(owner, short, "pull_requests", "write"), request.json
    pulls, head = server.pulls[name], asked["head"].rpartition(":")[2]
    if asked.get("draft") and not server.allows_drafts:
        _invalid_pull(message="Draft pull requests are not supported in this repository.")
    for field, branch in (("head", head), ("base", asked["base"])):
        if not _resolve(name, f"refs/heads/{branch}"):
            _invalid_pull(field=field, code="invalid")
    if any(each["head"] == head and each["state"] == "open" for each in pulls):
        _invalid_pull(message=f"A pull request already exists for {owner}:{head}.")
    state = {"number": len(pulls) + 1, "head": head, "state": "open", "merged": False, "user": grant().login}
    pulls.append({"body": None, "draft": False} | asked | state)
    return _pull(name, pulls[-1]), 201


@routes.get(f"{REPOSITORY}/pulls")
def list_pulls(owner, short):
    name, asked = permitted(owner, short, "pull_requests"), request.args
    found = [
        each
        for each in reversed(server.pulls[name])
        if asked.get("state", "open") in ("all", each["state"])
        and asked.get("head") in (None, f"{owner}:{each['head']}")
    ]
    return paged(found, lambda _, opened: _pull(name, opened))


@routes.get(f"{REPOSITORY}/pulls/<int:number>")
def pull(owner, short, number):
    name = permitted(owner, short, "pull_requests")
    return _pull(name, server.pulls[name][number - 1] if number <= len(server.pulls[name]) else fail(404, "Not Found"))
