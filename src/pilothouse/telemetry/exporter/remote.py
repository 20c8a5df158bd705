"""Posts OTLP requests to a console over HTTP."""

import gzip
import logging
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from google.protobuf.json_format import Parse, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from pilothouse.telemetry.exporter.delivery import RequestTooLarge, TryLater

logger = logging.getLogger("pilothouse.instrument")

TIMEOUT_SECONDS = 10
RETRYABLE = (429, 502, 503, 504)
SOCKET_BUFFER_BYTES = 2**18


class Refused(Exception):
    pass


class NoRedirects(HTTPRedirectHandler):
    """Following one would hand the key to another address, and take a sign-in page's 200 for a receipt."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def _read_json(reply: bytes) -> ExportTraceServiceResponse:
    return Parse(reply, ExportTraceServiceResponse(), ignore_unknown_fields=True)


class Remote:
    def __init__(self, url: str, api_key: str | None, *, as_json: bool = False) -> None:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError("url must be the console's plain http(s) address, such as http://127.0.0.1:4318")
        path = parts.path.rstrip("/").removesuffix("/v1/traces")
        self.endpoint = f"{parts.scheme}://{parts.netloc}{path}/v1/traces"
        self._read = _read_json if as_json else ExportTraceServiceResponse.FromString
        kind = "application/json" if as_json else "application/x-protobuf"
        self._headers = {"Content-Type": kind, "Content-Encoding": "gzip"}
        if api_key := (api_key or "").strip():
            if not (api_key.isascii() and api_key.isprintable()):
                raise ValueError("api_key holds a character that no key has; copy it again")
            self._headers["Authorization"] = f"Bearer {api_key}"
        self._opener = build_opener(NoRedirects)

    def send(self, body: bytes) -> None:
        packed = gzip.compress(body, compresslevel=1)
        try:
            with self._opener.open(Request(self.endpoint, packed, self._headers), timeout=TIMEOUT_SECONDS) as response:
                receipt = self._read(response.read()).partial_success
        except HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (DecodeError, ParseError):
            raise Refused(f"{self.endpoint} did not answer in OTLP; check the console's address") from None
        except (OSError, HTTPException) as error:
            cut_off = isinstance(error, URLError) and isinstance(error.reason, BrokenPipeError | ConnectionResetError)
            if cut_off and len(packed) > SOCKET_BUFFER_BYTES:
                # A server that answers 413 and hangs up mid-upload looks like this.
                raise RequestTooLarge from None
            raise TryLater(f"{self.endpoint} is out of reach: {error}") from None
        if receipt.rejected_spans:
            logger.warning("%s rejected %d spans: %s", self.endpoint, receipt.rejected_spans, receipt.error_message)

    def _refusal(self, error: HTTPError) -> Exception:
        if error.code == 413:
            return RequestTooLarge()
        said = "".join(filter(str.isprintable, error.read(300).decode(errors="ignore")))
        reason = f"{self.endpoint} answered {error.code}: {said}"
        if error.code not in RETRYABLE:
            return Refused(reason)
        wait = error.headers.get("Retry-After", "")
        return TryLater(reason, after=int(wait) if wait.isdecimal() else 1)
