"""Finds a Chromium, and starts the host process that runs it."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec

from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.protocol import Launch
from pilothouse.core.settings import Settings
from pilothouse.core.static import STATIC

START_SECONDS, STOP_SECONDS = 30, 5
CAPTURE_SCRIPT = STATIC / "host" / "capture.js"
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_PLAYWRIGHT_FOLDERS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright", "~/AppData/Local/ms-playwright")
_IN_PLAYWRIGHT = ("chromium-*/chrome-*/chrome", "chromium-*/chrome-*/chrome.exe", "chromium-*/*/*.app/Contents/MacOS/*")
# The host and its pages need none of the server's secrets.
_TRUST = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")
_PASSED_ON = ("PATH", "HOME", "TMPDIR", "TEMP", "LANG", "LC_ALL", "TZ", "PYTHONPATH", "SYSTEMROOT", "LD_LIBRARY_PATH")


def find_chromium(settings: Settings) -> str | None:
    if settings.browser_path:
        return shutil.which(settings.browser_path.expanduser())
    folders = filter(None, (os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), *_PLAYWRIGHT_FOLDERS))
    downloaded = (
        path for each in folders for inside in _IN_PLAYWRIGHT for path in Path(each).expanduser().glob(inside)
    )
    return next(filter(None, map(shutil.which, (*_NAMES, *_PLACES))), None) or next(map(str, downloaded), None)


def browser_problem(settings: Settings) -> str | None:
    """What to do to get a browser, or None if there is one."""
    if find_spec("playwright") is None:
        return "Browsing needs Playwright. Install Pilothouse again with [browser] after its name."
    if find_chromium(settings):
        return None
    if settings.browser_path:
        return "PILOTHOUSE_BROWSER_PATH names no program. Set it to Chrome or Chromium, or unset it."
    return (
        "No browser is installed where the console runs. Install Chrome or Chromium, "
        "run `playwright install chromium`, or set PILOTHOUSE_BROWSER_PATH."
    )


def has_display() -> bool:
    return sys.platform in ("darwin", "win32") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


class HostProcess:
    """Making one blocks until it listens. It exits when this process does, however that ends."""

    def __init__(self, settings: Settings, token: str, idle_seconds: float = 60) -> None:
        if problem := browser_problem(settings):
            raise BrowserRefused("failed", problem)
        launch = Launch(
            token=token,
            listen_on=settings.relay_host,
            executable=str(find_chromium(settings)),
            allow_private_hosts=list(settings.allow_private_hosts),
            most_sessions=settings.max_browsers,
            idle_seconds=idle_seconds,
            records=settings.capture_agent_browsers,
            capture_script=CAPTURE_SCRIPT.read_text("utf-8") if CAPTURE_SCRIPT.is_file() else None,
        )
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pilothouse.browser.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: os.environ[name] for name in _PASSED_ON + _TRUST + _DISPLAY if name in os.environ},
            start_new_session=True,  # Ctrl+C is for the server, which first saves the paused sessions.
        )
        assert self.process.stdin and self.process.stdout  # noqa: PT018
        too_slow = threading.Timer(START_SECONDS, self.process.kill)
        too_slow.start()
        try:
            with self.process.stdout as answers:
                self.process.stdin.write(msgspec.json.encode(launch) + b"\n")
                self.process.stdin.flush()
                self.port = int(answers.readline())
        except (OSError, ValueError):
            self.stop()
            raise BrowserRefused("failed", "The browser host did not start. The server's log says why.") from None
        finally:
            too_slow.cancel()

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        with suppress(OSError):
            if self.process.stdin:
                self.process.stdin.close()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
