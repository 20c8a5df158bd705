"""A real S3-compatible server, rclone's, on loopback and over a folder."""

import os
import secrets
import shutil
import subprocess
from urllib.parse import quote

from botocore.session import Session

from tests.support.processes import REPOSITORY, clean_environment, free_port, is_listening, wait_for

KEY_ID, SECRET = "made-up-key-id", "made-up/S3+secret-5521"


class S3Server:
    def __init__(self, folder):
        self.port = free_port()
        self.buckets = folder / "buckets"
        self.buckets.mkdir(parents=True)
        self._folder = folder
        self.start()

    def start(self):
        program = shutil.which("rclone", path=f"{REPOSITORY}/.tools/bin:{os.environ['PATH']}")
        assert program, "rclone is not installed. `scripts/install-services --slow` installs it."
        flags = ["--addr", f"127.0.0.1:{self.port}", "--auth-key", f"{KEY_ID},{SECRET}"]
        with (self._folder / "output").open("a") as output:
            self._process = subprocess.Popen(
                [program, "serve", "s3", *flags, self.buckets],
                env=clean_environment(self._folder / "home"),
                stdout=output,
                stderr=output,
            )
        wait_for(lambda: is_listening(self.port, self._process))

    def new_bucket(self):
        """The `blob_url` of a new, empty bucket."""
        name = f"test-{secrets.token_hex(6)}"
        endpoint = f"http://127.0.0.1:{self.port}"
        # Through the server, which caches its folders. With that cache turned off, it spins and may hang.
        keys = {"aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET}
        Session().create_client("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(Bucket=name)
        return f"s3://{KEY_ID}:{quote(SECRET, safe='')}@{name}/blobs?endpoint={endpoint}&region=us-east-1"

    def stop(self):
        self._process.kill()
        self._process.wait()
