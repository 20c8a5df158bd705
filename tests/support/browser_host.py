"""Drives a browser host as a server does, without a loop of the test's own."""

import asyncio
import re
import time
from itertools import count
from uuid import uuid4

from pilothouse.browser import actions, protocol
from pilothouse.browser.client import Browser
from pilothouse.browser.launcher import HostProcess
from pilothouse.core.settings import Settings

TOKEN = "made-up-token"


def start_host(*allowed, idle_seconds=600, **settings):
    return HostProcess(Settings(allow_private_hosts=list(allowed), **settings), TOKEN, idle_seconds)


def eventually(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.03)
    return value


def pointer(action, x, y, **more):
    return actions.InputEvent(type="pointer", action=action, x=x, y=y, **more)


def click_at(x, y):
    return [pointer("down", x, y), pointer("up", x, y)]


def keys(*names, modifiers=0):
    return [
        actions.InputEvent(type="key", action=action, key=name, modifiers=modifiers)
        for name in names
        for action in ("down", "up")
    ]


class Driver:
    def __init__(self, host, site):
        self.browser, self.site = Browser(uuid4().hex, "127.0.0.1", host.port, TOKEN), site
        self.text, self._numbers = "", count(1)

    def ask(self, command, expected=protocol.Done):
        return asyncio.run(asyncio.wait_for(self.browser.ask(command, expected), 60))

    def act(self, action, epoch=0, **more):
        acted = self.ask(protocol.Act(action, epoch, **more), protocol.Acted)
        self.text = acted.text
        return acted

    def visit(self, path, **more):
        return self.act(actions.Navigate(self.site.url + path), **more)

    def show(self, html):
        self.site.pages[path := f"/{uuid4().hex}"] = html
        return self.visit(path)

    def read(self):
        return self.act(actions.Snapshot()).text

    def ref(self, name):
        return re.search(rf'"{name}".*?\[ref=(\w+)]', self.text)[1]

    def steer(self, gesture, epoch=0):
        self.ask(protocol.Steer(gesture, epoch, "operator"))

    def send(self, *events):
        self.steer(actions.Input(next(self._numbers), list(events)))

    def look(self):
        return self.ask(protocol.Look(), protocol.PageState)

    def frames(self, seconds):
        async def watch():
            seen = []
            try:
                async with asyncio.timeout(seconds):
                    async for reply in self.browser.watch():
                        seen.append(reply)
            except TimeoutError:
                return [each for each in seen if isinstance(each, protocol.Frame)]

        return asyncio.run(watch())
