import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from pilothouse.browser import protocol as p
from pilothouse.browser.client import BrowserRefused
from tests.support.browser_host import TOKEN, Driver, eventually, start_host

SERVER = """
import time
from tests.support.browser_host import Driver, protocol, start_host
host = start_host()
Driver(host, None).ask(protocol.Open())
print(host.process.pid, flush=True)
time.sleep(100)
"""


def refusal(driver, command):
    try:
        driver.ask(command, object)
    except BrowserRefused as refused:
        return refused.reason
    return None


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_wrong_token_and_a_closed_session_are_gone(fresh):
    driver = fresh()
    driver.browser = replace(driver.browser, token="wröng")
    assert refusal(driver, p.Look()) == "gone"
    driver.browser = replace(driver.browser, token=TOKEN)
    assert [refusal(driver, each) for each in (p.Open(), p.Close(), p.Look())] == [None, None, "gone"]


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe"])
def test_the_cap_and_a_crash(site, victim):
    host = start_host("127.0.0.1", max_browsers=1)
    try:
        first, second = Driver(host, site), Driver(host, site)
        first.ask(p.Open())
        assert refusal(second, p.Open()) == "full"
        processes = {each: " ".join(each.cmdline()) for each in psutil.Process(host.process.pid).children(True)}
        assert not any("--remote-debugging-port" in command for command in processes.values())
        for process, command in processes.items():
            if victim in command and is_running(process):
                process.kill()
        eventually(lambda: refusal(first, p.Look()) == "gone")
        second.ask(p.Open())
        assert "Title: Customer" in second.visit("/").text
    finally:
        host.stop()


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["server", "host"])
def test_nothing_is_left_after_a_kill(victim, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("t")))
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            host = psutil.Process(int(server.stdout.readline()))
            started = [host, *host.children(recursive=True)]
            assert any(folder.iterdir())
            (server if victim == "server" else host).kill()
            eventually(lambda: not any(map(is_running, started)), 20)
            assert list(folder.iterdir()) == []
        finally:
            server.kill()


@pytest.mark.slow
def test_the_host_and_chromium_end_with_playwrights_driver(site):
    host = start_host()
    try:
        Driver(host, site).ask(p.Open())
        started = psutil.Process(host.process.pid).children(recursive=True)
        started[0].kill()
        eventually(lambda: not host.is_alive and not any(map(is_running, started)))
    finally:
        host.stop()


@pytest.mark.slow
def test_an_idle_host_exits():
    assert start_host(idle_seconds=0.3).process.wait(10) == 0


@pytest.mark.slow
def test_a_chromium_that_does_not_start_is_named(site):
    host = start_host(browser_path="false")
    try:
        with pytest.raises(BrowserRefused, match="Chromium did not start"):
            Driver(host, site).ask(p.Open())
    finally:
        host.stop()
