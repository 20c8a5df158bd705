"""A multi-tenant console that many tests share, each as a tenant of its own."""

import secrets

from pilothouse.access.grants import SCOPES
from pilothouse.access.hooks import Hooks, Members
from pilothouse.access.keys import create_key
from pilothouse.access.platform import open_platform
from pilothouse.access.schemas import NewApiKey
from pilothouse.core.settings import Settings
from tests.support.processes import Server

SECRET_KEY = "made-up-secret-key-for-tests-7731"


class SharedConsole:
    def __init__(self, folder, database_url=None):
        env = {"PILOTHOUSE_MULTI_TENANT": "true", "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
        env["PILOTHOUSE_ALLOW_PRIVATE_HOSTS"] = "127.0.0.1"  # Where the stand-ins listen.
        env["PILOTHOUSE_ASSISTANT_ENABLED"] = "true"
        self.server = Server(folder, env=env | {"PILOTHOUSE_DATABASE_URL": database_url or ""})
        self.server.launch().wait_until_ready()
        settings = Settings(
            data_dir=self.server.data_dir, database_url=database_url, secret_key=SECRET_KEY, multi_tenant=True
        )
        self.platform = open_platform(settings, Hooks(auth=Members()))

    def new_tenant(self):
        """An HTTP client with a key of every scope. Its `platform` opens the same database from the test's process."""
        tenant_id = f"tenant-{secrets.token_hex(6)}"
        new = NewApiKey(name="tests", scopes=list(SCOPES))
        key = create_key(self.platform, self.platform.own_caller(tenant_id), new).token
        client = self.server.client(key)
        client.tenant_id, client.key, client.server, client.platform = tenant_id, key, self.server, self.platform
        return client

    def stop(self):
        self.platform.close()
        self.server.stop()
