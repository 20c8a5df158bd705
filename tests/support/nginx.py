"""A real nginx with the configuration that we ship, in front of the tests' own servers."""

import os
import re
import shutil
import subprocess

from tests.support.processes import REPOSITORY, free_port, is_listening, wait_for

PREFIX = "/pilothouse"
AROUND = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    log_format landed '$upstream_addr $request_method $uri $status';
    access_log access.log landed;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {shipped}
}}
"""


class Nginx:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}{PREFIX}"
        self._folder = folder
        self._process = None

    def start(self, ports):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "nginx is not installed. `scripts/install-services --slow` installs it."
        shipped = (REPOSITORY / "deploy/nginx.conf").read_text().replace(" 8080;", f" 127.0.0.1:{self.port};")
        shipped = re.sub(r" *server server-2:.*\n", "", shipped)
        [line] = re.findall(r" *server server-1:.*\n", shipped)
        shipped = shipped.replace(line, "".join(line.replace("server-1:4318", f"127.0.0.1:{port}") for port in ports))
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "nginx.conf").write_text(AROUND.format(shipped=shipped))
        self._process = subprocess.Popen([program, "-p", self._folder, "-c", "nginx.conf", "-e", "error.log"])
        wait_for(lambda: is_listening(self.port, self._process))

    def requests(self):
        """Each as the server's port, the method, the path and the status."""
        lines = re.findall(r":(\d+) (\S+) (\S+) (\d+)$", (self._folder / "access.log").read_text(), re.MULTILINE)
        return [(int(port), method, path, int(status)) for port, method, path, status in lines]

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
