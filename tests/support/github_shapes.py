"""The objects that GitHub's API answers with, with every field that its description requires."""

import zlib

WHEN = "2025-01-01T00:00:00Z"
APP_ID, APP_SLUG = 4242, "pilothouse-test"
_USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git_commits git_refs git_tags git hooks issue_comment issue_events issues keys labels "
    "languages merges milestones mirror notifications pulls releases ssh stargazers statuses subscribers subscription "
    "svn tags teams trees"
)
_REPOSITORY_COUNTS = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers "
    "watchers_count"
)
_REPOSITORY_FLAGS = "archived disabled fork has_discussions has_downloads has_issues has_pages has_projects has_wiki"


def id_of(name):
    return zlib.crc32(name.encode())


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _node(name, url, html_url):
    return {"id": id_of(name), "node_id": f"N_{id_of(name)}", "url": url, "html_url": html_url}


def account(server, login):
    url = f"{server.api_url}/users/{login}"
    kind = "Organization" if login in server.organizations else "Bot" if login.endswith("]") else "User"
    facts = {"login": login, "type": kind, "site_admin": False, "gravatar_id": ""}
    return _node(login, url, f"{server.url}/{login}") | _links(url, _USER_LINKS) | facts


def profile(server, login):
    unsaid = dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"])
    counts = dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0)
    return account(server, login) | unsaid | counts | {"created_at": WHEN, "updated_at": WHEN}


def membership(server, organization, state, role):
    url = f"{server.api_url}/orgs/{organization}"
    links = _links(url, "repos events hooks issues members public_members avatar")
    described = _node(organization, url, url) | links | {"login": organization, "description": None}
    facts = {"url": url, "organization_url": url, "state": state, "role": role}
    return facts | {"organization": described, "user": account(server, server.user)}


def repository(server, name):
    url, (owner, short) = f"{server.api_url}/repos/{name}", name.split("/")
    return {
        **_node(name, url, f"{server.url}/{name}"),
        **_links(url, _REPOSITORY_LINKS),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
        **dict.fromkeys(["description", "homepage", "language", "license"]),
        **dict.fromkeys(["created_at", "pushed_at", "updated_at"], WHEN),
        "name": short,
        "full_name": name,
        "owner": account(server, owner),
        "private": server.repositories[name].private,
        "default_branch": server.repositories[name].default_branch,
        "clone_url": f"{server.url}/{name}.git",
    }


def installation(server, installed):
    owner = account(server, installed.account)
    return {
        "id": installed.id,
        "account": owner,
        "repository_selection": "all" if installed.only is None else "selected",
        "access_tokens_url": f"{server.api_url}/app/installations/{installed.id}/access_tokens",
        "repositories_url": f"{server.api_url}/installation/repositories",
        "html_url": f"{server.url}/settings/installations/{installed.id}",
        "app_id": APP_ID,
        "app_slug": APP_SLUG,
        "target_id": owner["id"],
        "target_type": owner["type"],
        "permissions": installed.permissions,
        "events": [],
        "created_at": WHEN,
        "updated_at": WHEN,
        "single_file_name": None,
        "suspended_by": owner if installed.suspended else None,
        "suspended_at": WHEN if installed.suspended else None,
    }


def app(server, manifest):
    return {
        "id": APP_ID,
        "slug": APP_SLUG,
        "node_id": "A_1",
        "owner": account(server, server.user),
        "name": manifest["name"],
        "description": manifest.get("description"),
        "external_url": manifest["url"],
        "html_url": f"{server.url}/github-apps/{APP_SLUG}",
        "created_at": WHEN,
        "updated_at": WHEN,
        "permissions": manifest["default_permissions"],
        "events": [],
        "client_id": server.settings["github_app_client_id"],
        "client_secret": server.settings["github_app_client_secret"],
        "webhook_secret": None,
        "pem": server.settings["github_app_private_key"],
    }


def git_object(server, name, kind, sha):
    url = f"{server.api_url}/repos/{name}/git/{kind}s/{sha}"
    return {"sha": sha, "node_id": f"O_{sha}", "url": url, "html_url": f"{server.url}/{name}/{kind}/{sha}"}


def commit(server, name, sha, tree, parents, author, message):
    person = {"name": author, "email": "noreply@example.com", "date": WHEN}
    unsigned = {"verified": False, "reason": "unsigned", "signature": None, "payload": None, "verified_at": None}
    return git_object(server, name, "commit", sha) | {
        "author": person,
        "committer": person,
        "message": message,
        "tree": git_object(server, name, "tree", tree),
        "parents": [git_object(server, name, "commit", parent) for parent in parents],
        "verification": unsigned,
    }


def ref(server, name, full_ref, sha):
    target = git_object(server, name, "commit", sha) | {"type": "commit"}
    return {"ref": full_ref, "node_id": "R_1", "url": f"{server.api_url}/repos/{name}/git/{full_ref}", "object": target}


def pull(server, name, opened, tips):
    url = f"{server.api_url}/repos/{name}/pulls/{opened['number']}"
    owner, related = name.partition("/")[0], "comments commits statuses html issue review_comments review_comment self"
    shared = {"repo": repository(server, name), "user": account(server, owner)}
    return {
        **_node(url, url, f"{server.url}/{name}/pull/{opened['number']}"),
        **_links(url, "diff patch issue commits review_comments review_comment comments statuses"),
        **dict.fromkeys(["additions", "changed_files", "comments", "commits", "deletions", "review_comments"], 0),
        **dict.fromkeys(["assignee", "auto_merge", "merge_commit_sha", "mergeable", "merged_by", "milestone"]),
        **{key: opened[key] for key in ("number", "title", "body", "state", "draft", "merged")},
        **{end: shared | {"label": f"{owner}:{opened[end]}", "ref": opened[end], "sha": tips[end]} for end in tips},
        "_links": {each: {"href": url} for each in related.split()},
        "user": account(server, opened["user"]),
        "author_association": "NONE",
        "labels": [],
        "locked": False,
        "maintainer_can_modify": False,
        "mergeable_state": "unknown",
        "created_at": WHEN,
        "updated_at": WHEN,
        "closed_at": WHEN if opened["state"] == "closed" else None,
        "merged_at": WHEN if opened["merged"] else None,
    }
