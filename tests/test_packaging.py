import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.support.processes import REPOSITORY

pytestmark = pytest.mark.slow

STATIC = "pilothouse/app/static/"
SERVE_A_PAGE = """
import re, pilothouse
from starlette.testclient import TestClient
print(pilothouse.__file__)
console = pilothouse.Pilothouse(auth=lambda request: True, data_dir="data")
with TestClient(console) as http:
    for asset in re.findall(r'"[.](/assets/[^"]+)"', http.get("/traces").raise_for_status().text):
        print(asset, http.get(asset).status_code)
    http.get("/console/traces").raise_for_status()
"""


def run(*command, cwd, **env):
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """A repository of the working tree's files, with nothing built."""
    folder = tmp_path / "checkout"
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=tests", "-c", "user.email=tests@example.com", "commit", "-m", "Copy", cwd=folder)
    return folder


def test_an_sdist_and_the_wheel_made_from_it_without_node_carry_the_web_app(checkout, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", cwd=checkout)
    [sdist] = checkout.glob("dist/*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    [unpacked] = (tmp_path / "unpacked").iterdir()
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=unpacked, PATH="")
    [wheel] = unpacked.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assets = re.findall(r'"\./(assets/[^"]+)"', archive.read(f"{STATIC}index.html").decode())
        assert assets
        assert {STATIC + asset for asset in assets} <= set(archive.namelist())
        notices = archive.read(f"{STATIC}THIRD-PARTY-NOTICES.txt").decode()
        assert all(f"\n{name} " in notices for name in ("react", "rrweb", "lucide-react", "tailwindcss"))
        [licence] = [name for name in archive.namelist() if name.endswith(".dist-info/licenses/LICENSE")]
        assert b"Apache License" in archive.read(licence)


def test_an_install_from_git_serves_the_web_app(checkout, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", "--quiet", f"git+file://{checkout}", "httpx", cwd=tmp_path)
    location, *assets = run("venv/bin/python", "-c", SERVE_A_PAGE, cwd=tmp_path).splitlines()
    assert location.startswith(str(tmp_path / "venv"))
    assert assets
    assert all(line.endswith(" 200") for line in assets)
    assert run("venv/bin/pilothouse", "--version", cwd=tmp_path).startswith("pilothouse ")
