"""`pilothouse projects patch`."""

from typing import Annotated

from typer import Option

from pilothouse.cli.changes import publishable
from pilothouse.cli.client import connect
from pilothouse.cli.exits import CommandError
from pilothouse.cli.options import Output, Profile, Url, Yes
from pilothouse.cli.project_finding import ProjectName, confirming_boot, find_project
from pilothouse.cli.sandboxes import follow_boot
from pilothouse.cli.terminal import write_pieces


def patch(
    project: ProjectName,
    title: Annotated[str, Option(help="The commit's subject.")] = "",
    output: Output = None,
    yes: Yes = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Write a project's install as a patch for `git am`. It boots the project if no sandbox serves."""
    with connect(url, None, profile) as client:
        project_id = find_project(client, project)["id"]
        path = f"/api/projects/{project_id}"
        if (install := client.get(f"{path}/install_pull_request"))["status"] == "installed":
            raise CommandError(install["unavailable_because"], code="already_installed")
        sandbox = confirming_boot(client, f"{path}/boot", {}, yes=yes)["sandbox"]
        follow_boot(client, sandbox, again=f"pilothouse projects boot {project_id}")
        preview = client.post(f"{path}/install_pull_request/preview", {})
        files = [{"path": file["path"], "digest": file["digest"]} for file in publishable(preview)]
        reply = client.request("POST", f"{path}/install_pull_request/patch", {"files": files, "title": title})
        write_pieces([reply.text], output)
