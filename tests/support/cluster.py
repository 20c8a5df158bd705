"""Real servers and workers on one PostgreSQL, each with a data folder of its own."""

import signal
from contextlib import ExitStack
from functools import cached_property

from pilothouse.access.grants import SCOPES
from tests.support.nginx import Nginx
from tests.support.processes import Server, client, wait_for
from tests.support.s3 import S3Server
from tests.support.tenants import SECRET_KEY


class Process(Server):
    """A server or a worker, to `kill`, `stop`, `restart`, `freeze` and `thaw`."""

    def __init__(self, folder, *flags, env, command):
        super().__init__(folder, *flags, env=env, command=command)
        self.is_worker = command == "worker"
        self._launches = 0

    def launch(self):
        self._launches = self.output.count("is taking runs") + 1 if self.process else 1
        return super().launch()

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.output
            return self.output.count("is taking runs") >= self._launches

        if not self.is_worker:
            return super().wait_until_ready()
        wait_for(ready, 120)
        return self

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    """Use it in `with`. All its processes start at once. If there are workers, the servers leave the work to them.

    Blobs are in a shared folder, or with `s3` in a bucket. With `nginx`, `url` is the proxy's, under a sub-path.
    """

    def __init__(self, folder, database_url, *, servers=2, workers=1, app=None, s3=False, nginx=False, env=None):
        self.folder, self.servers, self.workers = folder, [], []
        self.s3 = self.nginx = None
        self._asked = servers, workers, s3, nginx
        self._flags = ["--app", app] if app else []
        self._stack = ExitStack()
        self.env = {
            "PILOTHOUSE_DATABASE_URL": database_url,
            "PILOTHOUSE_SECRET_KEY": SECRET_KEY,
            "PILOTHOUSE_BLOB_URL": (folder / "blobs").as_uri(),
            "PILOTHOUSE_TAKES_WORK": not workers,
            "PILOTHOUSE_JOB_LEASE": "4s",
            "PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1",  # Where the stand-ins listen.
        } | (env or {})

    def __enter__(self):
        servers, workers, s3, nginx = self._asked
        with self._stack as stack:
            if s3:
                self.s3 = S3Server(self.folder / "s3")
                stack.callback(self.s3.stop)
                self.env["PILOTHOUSE_BLOB_URL"] = self.s3.new_bucket()
            if nginx:
                self.nginx = Nginx(self.folder / "nginx")
                stack.callback(self.nginx.stop)
                self.env |= {"PILOTHOUSE_PUBLIC_URL": self.nginx.url, "PILOTHOUSE_TRUSTED_PROXIES": "127.0.0.1"}
            started = [self.add(command, wait=False) for command in ["serve"] * servers + ["worker"] * workers]
            for process in started:
                process.wait_until_ready()
            if nginx:
                self.nginx.start([server.port for server in self.servers])
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def add(self, command, *, env=None, wait=True):
        """One more `serve` or `worker`."""
        kind = self.workers if command == "worker" else self.servers
        folder = self.folder / f"{command}-{len(kind) + 1}"
        process = Process(folder, *self._flags, env=self.env | (env or {}), command=command).launch()
        self._stack.callback(process.kill)
        kind.append(process)
        return process.wait_until_ready() if wait else process

    @property
    def url(self):
        return self.nginx.url if self.nginx else self.servers[0].url

    @cached_property
    def key(self):
        """An API key of every scope."""
        return self.run("keys", "create", "--name", "tests", "--scopes", ",".join(SCOPES)).stdout.strip()

    def client(self, server=None):
        """With that key, of one server or else of `url`. It is closed with the cluster."""
        return self._stack.enter_context(client(server.url if server else self.url, self.key))

    def run(self, *arguments, **options):
        """A `pilothouse` command on the cluster's data, which must succeed."""
        done = [*self.servers, *self.workers][0].run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done
