"""A cluster of the drills' console, with its stand-in model and a way into its database."""

from contextlib import ExitStack, closing, contextmanager

from pilothouse.access.hooks import Hooks, KeysOnly
from pilothouse.access.platform import open_platform
from pilothouse.core.settings import Settings
from tests.drills.chores import CHORES
from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer, Reply
from tests.support.replays import last_words
from tests.support.tenants import SECRET_KEY


def call_each_tool_in_turn(prompt):
    waiting = sorted(prompt.tools)[len(prompt.tool_results) :]
    if waiting:
        return Reply(tool_calls=[(waiting[0], {"token": last_words(prompt)})], chunk_seconds=0.02)
    return Reply(" | ".join(prompt.tool_results), chunk_seconds=0.02)


class Ground:
    def __init__(self, cluster, platform, notes):
        self.cluster, self.platform, self.notes = cluster, platform, notes

    @property
    def processes(self):
        return [*self.cluster.servers, *self.cluster.workers]

    def noted(self, name):
        """Each line's words, of which the last is a process id."""
        path = self.notes / name
        return [line.split() for line in path.read_text().split("\n")[:-1]] if path.exists() else []


@contextmanager
def drill_ground(folder, database_url, storage, *, is_one_server=False):
    """Two servers, of which the second takes no work, and a worker. Blobs and any SQLite files go in `storage`."""
    (notes := folder / "notes").mkdir()
    settings = Settings(data_dir=storage / "data", database_url=database_url, secret_key=SECRET_KEY)
    with ExitStack() as stack:
        platform = stack.enter_context(closing(open_platform(settings, Hooks(auth=KeysOnly()))))
        with platform.database.across_tenants(write=True) as connection:
            CHORES.create(connection)
        env = stack.enter_context(ModelServer(call_each_tool_in_turn)).environment | {"NOTES": notes}
        env |= {"PILOTHOUSE_DATA_DIR": settings.data_dir, "PILOTHOUSE_BLOB_URL": (storage / "blobs").as_uri()}
        cluster = Cluster(folder, database_url or "", servers=0, workers=0, app="tests.drills.app:console", env=env)
        stack.enter_context(cluster).add("serve", wait=False)
        if not is_one_server:
            cluster.add("serve", env={"PILOTHOUSE_TAKES_WORK": False}, wait=False)
            cluster.add("worker", wait=False)
        ground = Ground(cluster, platform, notes)
        assert cluster.key
        for process in ground.processes:
            process.wait_until_ready()
        yield ground
