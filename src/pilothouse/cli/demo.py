import gc
import os
from typing import Annotated

from typer import Option

from pilothouse.cli.opening import console_for
from pilothouse.cli.options import DEFAULT_HOST, DEFAULT_PORT, DataDir, Host, Port, PublicUrl
from pilothouse.core.memory import keep_memory_flat

UnusedDatabaseUrl = Annotated[
    str | None, Option(envvar="PILOTHOUSE_DATABASE_URL", help="Not used: the demo never writes to your database.")
]
FOR_REAL_DATA = (
    "DATABASE_URL",
    "BLOB_URL",
    "MULTI_TENANT",
    "TRACE_RETENTION",
    "RUN_RETENTION",
    "RECORDING_RETENTION",
    "MAX_DATA_SIZE",
)


def demo(
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    data_dir: DataDir = None,
    database_url: UnusedDatabaseUrl = None,
    public_url: PublicUrl = None,
) -> None:
    """Run a console with made-up traffic and two agents.

    It keeps to the `demo` subfolder of the data folder.
    """
    keep_memory_flat()
    gc.disable()  # Until the server runs: the fill makes many objects and few cycles.
    from pilothouse.app.demo.buyer.agent import add_buyer_agent
    from pilothouse.app.demo.buyer.site import serve_supplier_site
    from pilothouse.app.demo.folder import demo_folder
    from pilothouse.app.demo.scoring.setup import add_scoring_soon
    from pilothouse.app.demo.support.agent import add_support_agent
    from pilothouse.app.demo.traffic import fill, trickle
    from pilothouse.cli.server import Serving, run_server
    from pilothouse.core.settings import load_settings

    for name in FOR_REAL_DATA:
        os.environ.pop(f"PILOTHOUSE_{name}", None)
    os.environ["PILOTHOUSE_DEMO"] = "true"
    settings = load_settings(data_dir=data_dir)
    folder = demo_folder(settings.data_dir)
    supplier = serve_supplier_site(folder)
    os.environ["PILOTHOUSE_ALLOW_PRIVATE_HOSTS"] = ",".join([*settings.allow_private_hosts, supplier])
    console = console_for(host, None, folder, None, public_url)
    if database_url:
        print("The demo keeps to its own folder, and leaves your database alone.")
    print("Making up a week of traffic for the demo...", flush=True)
    traces, caller = console.traces, console.platform.own_caller(label="demo")
    add_support_agent(console)
    add_buyer_agent(console, f"http://{supplier}/")
    fill(traces, caller)
    add_scoring_soon(console, caller)
    with trickle(traces, caller):
        run_server(console, Serving(host, port))
