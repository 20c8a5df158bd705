import gc
import signal
import threading

from pilothouse.cli.opening import console_for, resume_collecting
from pilothouse.cli.options import DEFAULT_HOST, App, DatabaseUrl, DataDir, PublicUrl
from pilothouse.cli.watching import Format, Level, LogFormat, LogLevel, MetricsHost, MetricsPort, Watching
from pilothouse.core.errors import Misconfigured
from pilothouse.core.memory import keep_memory_flat
from pilothouse.core.version import __version__


def worker(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    public_url: PublicUrl = None,
    app: App = None,
    log_format: LogFormat = Format.TEXT,
    log_level: LogLevel = Level.WARNING,
    metrics_host: MetricsHost = DEFAULT_HOST,
    metrics_port: MetricsPort = None,
) -> None:
    """Take a console's runs, evaluations and jobs, and serve no requests."""
    keep_memory_flat()
    gc.disable()
    console = console_for(DEFAULT_HOST, app, data_dir, database_url, public_url)
    settings = console.platform.settings
    if not (settings.uses_sqlite or settings.blob_url):
        raise Misconfigured(
            "A worker must keep files where the servers do. Give them all one PILOTHOUSE_BLOB_URL: a bucket, or a "
            f"folder that they share, such as {(settings.data_dir / 'blobs').as_uri()} on one machine."
        )
    settings.takes_work = True  # So a worker can be given the servers' own settings.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    Watching(log_format, log_level, metrics_host, metrics_port).start(console)
    resume_collecting()
    print(f"Pilothouse {__version__} is taking runs and jobs.", flush=True)
    stopping.wait()
    console.close()
