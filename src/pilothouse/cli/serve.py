import gc

from pilothouse.cli.opening import console_for
from pilothouse.cli.options import DEFAULT_HOST, DEFAULT_PORT, App, DatabaseUrl, DataDir, Host, Port, PublicUrl


def serve(
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    public_url: PublicUrl = None,
    app: App = None,
) -> None:
    """Run the console, and take OpenTelemetry traces."""
    gc.disable()  # Imports make little garbage, and looking for it takes a tenth of the start.
    from pilothouse.cli.server import run_server

    run_server(console_for(host, app, data_dir, database_url, public_url), host, port)
