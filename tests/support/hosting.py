"""Real servers in threads of the tests' own process, for consoles whose hooks a test must see."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from werkzeug.serving import make_server

from tests.support.processes import client, wait_for


@contextmanager
def asgi_client(app, prefix="", lifespan="off"):
    """By default with no lifespan, as a mounted app gets none."""
    server = uvicorn.Server(uvicorn.Config(app, lifespan=lifespan, log_config=None, proxy_headers=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{prefix}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            wait_for(lambda: server.started)
            with client(url) as http:
                yield http
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextmanager
def wsgi_client(app, prefix=""):
    """One request at a time, as a sync worker takes them."""
    server = make_server("127.0.0.1", 0, app)
    thread = threading.Thread(target=server.serve_forever, args=[0.02], daemon=True)
    thread.start()
    try:
        with client(f"http://127.0.0.1:{server.server_port}{prefix}") as http:
            yield http
    finally:
        server.shutdown()
        thread.join()
