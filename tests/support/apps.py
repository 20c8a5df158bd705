"""One small shop in each framework, with a database, a sign-in and mail, and no Pilothouse.

Each serves `/`, `/login` and, once signed in, `/orders`, `/orders?status=late` and `/orders/1`, whose button mails a
receipt. Its models are Customer (name, city) and Order (customer_id, number, status, total). Its migrations seed two
accounts, two customers and the orders A-1001 (shipped), A-1002 and A-1003 (late).
"""

import os
import re
import shlex
import shutil
import sysconfig
from contextlib import contextmanager

import pytest
from uv import find_uv_bin

from tests.support.processes import REPOSITORY, client
from tests.support.sandboxes import new_repository

APPS = REPOSITORY / "tests" / "apps"
FRAMEWORKS = ["django", "fastapi", "flask"]
# In Django, the first is staff.
LOGIN, OTHER_LOGIN, PASSWORD = "ada@example.com", "ben@example.com", "made-up-shop-password"
MISSING_VARIABLE = "PAYMENTS_API_KEY"
SETTINGS_FILES = {"django": "config/settings.py", "fastapi": "app/settings.py", "flask": "shop/config.py"}
_BORROWING_UV = """#!/bin/sh
case "$1 $2" in
  "venv "*) {uv} "$@" && for each in "$VIRTUAL_ENV"/lib/*/site-packages; do echo {packages} > "$each/tests.pth"; done ;;
  "pip install") exec {uv} pip install --offline --no-cache --no-deps "$VIRTUAL_ENV"/../install/pilothouse-*.whl ;;
  *) exec {uv} "$@" ;;
esac
"""


def app_files(framework, *, lacks_variable=False):
    """By path. With `lacks_variable` it does not start without MISSING_VARIABLE."""
    folder = APPS / f"{framework}_shop"
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {str(path.relative_to(folder)): path.read_text() for path in paths}
    if lacks_variable:
        name = SETTINGS_FILES[framework]
        imports = "" if "import os\n" in files[name] else "import os\n"
        files[name] = f'{imports}{files[name]}\n{MISSING_VARIABLE} = os.environ["{MISSING_VARIABLE}"]\n'
    return files


def app_repository(folder, framework, files=None, *, lacks_variable=False):
    """A git repository of it, with `files` over its own."""
    given = app_files(framework, lacks_variable=lacks_variable) | (files or {})
    return new_repository(folder, given, like=APPS / f"{framework}_shop")


@contextmanager
def borrowing_packages(folder):
    """Meanwhile sandboxes install nothing, and use the tests' own packages. The fixture `no_install` is this."""
    words = {"uv": shutil.which("uv") or find_uv_bin(), "packages": sysconfig.get_path("purelib")}
    (folder / "uv").write_text(_BORROWING_UV.format_map({key: shlex.quote(word) for key, word in words.items()}))
    (folder / "uv").chmod(0o700)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield


def submit(http, page, action, **fields):
    token = re.search(r'name="(csrfmiddlewaretoken)" value="(\w+)"', http.get(page).text)
    return http.post(action, data=fields | ({token[1]: token[2]} if token else {}))


@contextmanager
def signed_in(url, login=LOGIN):
    """An HTTP client of the app that serves at `url`."""
    with client(url) as http:
        reply = submit(http, "/login", "/login", username=login, password=PASSWORD)
        assert reply.status_code == 302, reply.text
        yield http


def mail_receipt(http, order_id=1):
    """Order 1's has the subject "Receipt for A-1001", and a link to https://shop.example/orders/1?from=mail."""
    reply = submit(http, f"/orders/{order_id}", f"/orders/{order_id}/receipt")
    assert "The receipt is on its way." in reply.text, reply.text
