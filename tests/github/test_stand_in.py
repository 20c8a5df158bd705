"""Holds the stand-in's replies, and our requests, to GitHub's own description of its API."""

import json
import os
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from pilothouse.github.client import GitHub
from pilothouse.github.manifest import manifest_of

pytestmark = pytest.mark.github_description


def with_nulls(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if isinstance(node, list):
        return [with_nulls(each) for each in node]
    if not isinstance(node, dict):
        return node
    inner = {key: with_nulls(value) for key, value in node.items()}
    return {"anyOf": [inner, {"type": "null"}]} if node.get("nullable") is True else inner


def exercise(http, github, shop):
    github.add_repository("acme/shop", shop)
    github.add_repository("acme/site", shop, private=False)
    for installed in (github.link_app(http, "acme/shop"), github.link_app(http, "octocat/none")):
        http.post(f"/api/github_installations/{installed.linked_as}/check").raise_for_status()
    http.post("/api/scenario_catalogs", json={"repository": "acme/site"})
    api = GitHub(http.console.platform.settings, github.connect_oauth(http, "acme/shop"))
    github.manifests["code"] = manifest_of(*["http://localhost"] * 3)
    api.post("/app-manifests/code/conversions")
    repository = "/repos/acme/shop"
    tip = api.get(f"{repository}/git/ref/heads/main")["object"]["sha"]
    base = api.get(f"{repository}/git/commits/{tip}")["tree"]["sha"]
    blob = api.post(f"{repository}/git/blobs", {"content": "SGk=", "encoding": "base64"})["sha"]
    api.get(f"{repository}/git/blobs/{blob}")
    entries = [
        {"path": path, "mode": "100644", "type": "blob", "sha": sha} for path, sha in [("a", blob), ("README.md", None)]
    ]
    tree = api.post(f"{repository}/git/trees", {"base_tree": base, "tree": entries})["sha"]
    commit = api.post(f"{repository}/git/commits", {"message": "Fix", "tree": tree, "parents": [tip]})["sha"]
    api.post(f"{repository}/git/refs", {"ref": "refs/heads/fix", "sha": tip})
    api.patch(f"{repository}/git/refs/heads/fix", {"sha": commit, "force": False})
    api.post(f"{repository}/pulls", {"title": "Fix", "head": "fix", "base": "main", "draft": True})
    api.get(f"{repository}/pulls", head="acme:fix")
    api.get(f"{repository}/pulls/1")


def test_every_exchange_is_as_github_describes_it(admin, github, shop):
    description = json.loads(Path(os.environ["GITHUB_DESCRIPTION"]).read_bytes())
    # It asks for an account that is a user and an enterprise at once. Its own examples show a user.
    account = description["components"]["schemas"]["installation"]["properties"]["account"]
    account["anyOf"] = account.pop("allOf")
    components = with_nulls(description["components"])
    patterns = {
        re.sub("{.*?}", "[^/]+", path.replace("{ref}", ".+")): item for path, item in description["paths"].items()
    }
    exercise(admin, github, shop)

    problems, seen = set(), set()
    for sent in (each for each in github.requests if each.is_api):
        method = sent.method.lower()
        operation = next(
            item[method] for path, item in patterns.items() if method in item and re.fullmatch(path, sent.path)
        )
        seen.add(operation["operationId"])
        reply = operation["responses"][str(sent.status)]
        for value, described in ((sent.body, operation.get("requestBody")), (sent.reply, reply)):
            if value is not None:
                schema = with_nulls(described["content"]["application/json"]["schema"]) | {"components": components}
                errors = Draft202012Validator(schema).iter_errors(value)
                problems |= {f"{operation['operationId']} {each.json_path}: {each.message[-200:]}" for each in errors}
    assert not problems, "\n".join(sorted(problems))
    assert len(seen) == 23, sorted(seen)
