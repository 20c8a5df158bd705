"""How a server or a worker lets itself be watched: its log, and its port for Prometheus."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pilothouse.core.errors import Misconfigured

if TYPE_CHECKING:
    from pilothouse.app.console import Pilothouse


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


LogFormat = Annotated[Format, Option(envvar="PILOTHOUSE_LOG_FORMAT", case_sensitive=False)]
LogLevel = Annotated[
    Level, Option(envvar="PILOTHOUSE_LOG_LEVEL", case_sensitive=False, help="With info, each request is logged.")
]
MetricsHost = Annotated[str, Option(envvar="PILOTHOUSE_METRICS_HOST", help="Whoever reaches it needs no key.")]
MetricsPort = Annotated[
    int | None, Option(envvar="PILOTHOUSE_METRICS_PORT", min=1, max=65535, help="Serve Prometheus metrics here.")
]


@dataclass(frozen=True)
class Watching:
    log_format: Format = Format.TEXT
    log_level: Level = Level.WARNING
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None

    def start(self, console: "Pilothouse") -> None:
        """Starts the console too, so that what it says as it starts is in this log."""
        from pilothouse.cli.logs import log_request, start_logging

        start_logging(console.platform.vault, self.log_format == Format.JSON, self.log_level)
        if self.log_level == Level.INFO:
            console.watch_requests(log_request)
        console.start()
        if self.metrics_port:
            self._serve_metrics(console, self.metrics_port)

    def _serve_metrics(self, console: "Pilothouse", port: int) -> None:
        from prometheus_client import REGISTRY, start_http_server

        REGISTRY.register(console.prometheus_collector)
        try:
            start_http_server(port, self.metrics_host)
        except OSError as error:
            where = f"{self.metrics_host}:{port}"
            raise Misconfigured(f"Cannot listen on {where}: {error.strerror}. Choose another --metrics-port.") from None
