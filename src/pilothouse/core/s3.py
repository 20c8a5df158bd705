"""Blobs in a bucket of any S3-compatible service. They are served through the console, so the bucket stays private."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pilothouse.core.blob_stores import Stored
from pilothouse.core.errors import Misconfigured, Overloaded
from pilothouse.core.extras import require_extra

logger = logging.getLogger(__name__)

KEYS_AT_ONCE = 1000  # The most that S3 lists or deletes in one request.
# The URL is never repeated, since it may hold a key.
HOW_TO_WRITE = (
    "blob_url must be s3://BUCKET/PREFIX, with KEY_ID:SECRET@ before the bucket (percent-encoded) and "
    "?endpoint=URL&region=NAME after it where they are needed, or file:///PATH."
)


class S3Store:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            raise Misconfigured(HOW_TO_WRITE) from None
        options = dict(parse_qsl(parts.query))
        self._bucket, folder = parts.netloc.rpartition("@")[2], unquote(parts.path).strip("/")
        is_whole = self._bucket and ":" not in self._bucket and bool(parts.username) == bool(parts.password)
        is_known = options.keys() <= {"endpoint", "region"} and options.get("endpoint", "http").startswith("http")
        if parts.scheme != "s3" or not is_whole or not is_known:
            raise Misconfigured(HOW_TO_WRITE)
        require_extra("s3", "boto3", "An s3:// blob_url")
        self._root = f"{folder}/" if folder else ""
        self._options = {
            "endpoint_url": options.get("endpoint"),
            "region_name": options.get("region"),
            "aws_access_key_id": parts.username and unquote(parts.username),
            "aws_secret_access_key": parts.password and unquote(parts.password),
        }
        self._clients: dict[int, Any] = {}  # By process id, since connections must not cross a fork.
        self._making = threading.Lock()

    def write(self, path: str, data: bytes) -> None:
        with self._reaching() as client:
            client.put_object(Bucket=self._bucket, Key=self._root + path, Body=data)

    def read(self, path: str) -> bytes | None:
        with self._reaching() as client:
            try:
                return bytes(client.get_object(Bucket=self._bucket, Key=self._root + path)["Body"].read())
            except client.exceptions.NoSuchKey:
                return None

    def remove(self, path: str) -> None:
        found = self._listed(path)
        keys = ({"Key": self._root + key} for key, _ in found if key == path or key.startswith(f"{path}/"))
        while batch := list(islice(keys, KEYS_AT_ONCE)):
            with self._reaching() as client:
                answer = client.delete_objects(Bucket=self._bucket, Delete={"Objects": batch, "Quiet": True})
            if errors := answer.get("Errors"):
                raise Overloaded(f"The blob store did not delete a file ({errors[0].get('Code')}).")

    def walk(self, folder: str = "") -> Iterator[Stored]:
        return self._listed(f"{folder}/" if folder else "")

    def _listed(self, start: str) -> Iterator[Stored]:
        with self._reaching() as client:
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._root + start, MaxKeys=KEYS_AT_ONCE):
                for each in page.get("Contents", ()):
                    if not each["Key"].endswith("/"):  # Some tools mark a folder with an empty object.
                        yield Stored(each["Key"].removeprefix(self._root), each["Size"])

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        """A failure is retryable, so that no sender takes its file as stored."""
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield self._client()
        except (BotoCoreError, ClientError) as error:
            reason = error.response["Error"].get("Code") if isinstance(error, ClientError) else type(error).__name__
            logger.warning("The bucket %s failed: %s", self._bucket, error)
            raise Overloaded(f"The blob store is out of reach, or refused ({reason}). Try again shortly.") from None

    def _client(self) -> Any:
        with self._making:
            if os.getpid() not in self._clients:
                from boto3 import Session
                from botocore.config import Config

                config = Config(
                    connect_timeout=5,
                    read_timeout=30,
                    max_pool_connections=32,
                    retries={"mode": "standard", "total_max_attempts": 3},
                    s3={"addressing_style": "path" if self._options["endpoint_url"] else "auto"},
                    # Many compatible services refuse the checksum trailers that Amazon's own takes.
                    request_checksum_calculation="when_required",
                    response_checksum_validation="when_required",
                )
                self._clients[os.getpid()] = Session().client("s3", config=config, **self._options)
            return self._clients[os.getpid()]
