"""A real S3-compatible server, rclone's, on loopback and over a folder."""

import os
import secrets
import shutil
import subprocess
from urllib.parse import quote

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
        flags = ["--addr", f"127.0.0.1:{self.port}", "--auth-key", f"{KEY_ID},{SECRET}", "--dir-cache-time", "0s"]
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
        (self.buckets / name).mkdir()
        endpoint = f"http://127.0.0.1:{self.port}"
        return f"s3://{KEY_ID}:{quote(SECRET, safe='')}@{name}/blobs?endpoint={endpoint}&region=us-east-1"

    def stop(self):
        self._process.kill()
        self._process.wait()
