import gc
from ipaddress import ip_network
from typing import Annotated

from typer import Option

from pilothouse.cli.opening import console_for
from pilothouse.cli.options import DEFAULT_HOST, DEFAULT_PORT, App, DatabaseUrl, DataDir, Host, Port, PublicUrl
from pilothouse.cli.watching import Format, Level, LogFormat, LogLevel, MetricsHost, MetricsPort, Watching
from pilothouse.core.errors import Misconfigured
from pilothouse.core.memory import keep_memory_flat

GrpcPort = Annotated[
    int | None, Option(envvar="PILOTHOUSE_GRPC_PORT", min=1, max=65535, help="Take OTLP over gRPC too. Usually 4317.")
]
TrustedProxies = Annotated[
    str,
    Option(
        envvar="PILOTHOUSE_TRUSTED_PROXIES", metavar="A,B", help="Addresses or networks whose X-Forwarded-* counts."
    ),
]
DrainSeconds = Annotated[
    float,
    Option(envvar="PILOTHOUSE_DRAIN_SECONDS", min=0, max=600, help="When told to stop, answer for this long first."),
]


def serve(
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    public_url: PublicUrl = None,
    app: App = None,
    grpc_port: GrpcPort = None,
    trusted_proxies: TrustedProxies = "",
    drain_seconds: DrainSeconds = 0,
    log_format: LogFormat = Format.TEXT,
    log_level: LogLevel = Level.WARNING,
    metrics_host: MetricsHost = DEFAULT_HOST,
    metrics_port: MetricsPort = None,
) -> None:
    """Run the console, and take OpenTelemetry traces."""
    proxies = proxy_networks(trusted_proxies)
    keep_memory_flat()
    gc.disable()  # Imports make little garbage, and looking for it takes a tenth of the start.
    from pilothouse.cli.server import Serving, run_server

    watching = Watching(log_format, log_level, metrics_host, metrics_port)
    serving = Serving(host, port, grpc_port, proxies, drain_seconds, watching)
    run_server(console_for(host, app, data_dir, database_url, public_url), serving)


def proxy_networks(listed: str) -> list[str]:
    try:
        return [str(ip_network(each, strict=False)) for each in listed.replace(",", " ").split()]
    except ValueError as error:
        raise Misconfigured(f"--trusted-proxies takes addresses and networks, such as 10.0.0.0/8: {error}.") from None
