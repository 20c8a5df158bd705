"""A log of bounded size, which keeps its first part and its two latest. A later part is named for its offset.

Run as a script it copies its input to a log, for a server that outlives the console. So it imports nothing of ours.
"""

import os
import sys
from pathlib import Path

PART_BYTES = 8 * 2**20
CHUNK_BYTES = 2**16


def parts_of(path: Path) -> list[tuple[int, Path]]:
    later = sorted((int(part.suffix[1:]), part) for part in path.parent.glob(f"{path.name}.[0-9]*"))
    return [(0, path), *later]


class LogFile:
    def __init__(self, path: Path) -> None:
        """Goes on at the end of what is there."""
        self._path = path
        self._start, last = parts_of(path)[-1]
        self._file = last.open("ab")

    def write(self, data: bytes) -> None:
        if self._file.tell() >= PART_BYTES:
            self._start += self._file.tell()
            self._file.close()
            for _, part in parts_of(self._path)[1:-1]:
                part.unlink()
            self._file = Path(f"{self._path}.{self._start}").open("ab")  # noqa: SIM115
        self._file.write(data)
        self._file.flush()

    def close(self) -> None:
        self._file.close()


if __name__ == "__main__":
    log = LogFile(Path(sys.argv[1]))
    while chunk := os.read(0, CHUNK_BYTES):
        log.write(chunk)
