"""Step logs, scrubbed on their way in and again on their way out."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from pilothouse.access.scrubber import Scrubber, masked
from pilothouse.sandboxes.backend import LogPage
from pilothouse.sandboxes.local.log_file import LogFile, parts_of

# Longer than any secret. So much is looked at on each side of a cut, which then hides none from the scrubber.
MARGIN = 32 * 1024
TAIL_BYTES, TAIL_LINES = 4000, 20
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class StepLog:
    def __init__(self, path: Path, scrubber: Scrubber) -> None:
        self._file, self._scrubber, self._pending = LogFile(path), scrubber, b""

    def say(self, line: str) -> None:
        self.write(b"\n" * bool(self._pending) + line.encode(errors="replace") + b"\n")

    def write(self, chunk: bytes) -> None:
        """Holds back an unfinished line, or the end of a very long one."""
        self._pending += chunk
        cut = max(self._pending.rfind(b"\n"), self._pending.rfind(b"\r")) + 1
        if cut or len(self._pending) > 8 * MARGIN:
            self._pass_on(cut or len(self._pending) - MARGIN)

    def close(self) -> None:
        self._pass_on(len(self._pending))
        self._file.close()

    def _pass_on(self, cut: int) -> None:
        spans = self._scrubber.spans(self._pending)
        for start, end in spans:
            if start < cut < end:
                cut = end
        self._file.write(masked(self._pending, spans, 0, cut))
        self._pending = self._pending[cut:]


def read_page(path: Path, step: str, offset: int, limit: int, scrubber: Scrubber) -> LogPage | None:
    """Offsets count all that was printed, so a reader that follows a log keeps its place as the middle is dropped."""
    for _ in range(3):
        with suppress(FileNotFoundError):  # A part can go while it is read.
            return _page(_Parts(path), step, offset, limit, scrubber)
    return None


def tail_of(path: Path, scrubber: Scrubber, since: int = 0) -> str:
    page = read_page(path, "", max(since, size_of(path) - TAIL_BYTES), TAIL_BYTES, scrubber)
    return "\n".join(page.text.strip().splitlines()[-TAIL_LINES:]) if page else ""


def size_of(path: Path) -> int:
    try:
        return _Parts(path).size
    except FileNotFoundError:
        return 0


class _Parts:
    def __init__(self, path: Path) -> None:
        self._parts = [(start, start + part.stat().st_size, part) for start, part in parts_of(path)]
        self.size = self._parts[-1][1]
        first_end, second_start = self._parts[0][1], self._parts[:2][-1][0]
        self.left_out = range(first_end - MARGIN, second_start + MARGIN) if second_start > first_end else range(0)

    def read(self, start: int, end: int) -> bytes:
        data = b""
        for part_start, part_end, part in self._parts:
            if (length := min(end, part_end) - max(start, part_start)) > 0:
                with part.open("rb") as file:
                    file.seek(max(0, start - part_start))
                    data += file.read(length)
        return data


def _page(log: _Parts, step: str, offset: int, limit: int, scrubber: Scrubber) -> LogPage:
    offset = min(offset, log.size)
    if offset in log.left_out:
        end = min(log.left_out.stop, log.size)
        text = f"\n[{end - offset:,} bytes are left out here]\n"
    else:
        end = min(offset + limit, log.left_out.start if offset < log.left_out.start else log.size)
        before = min(offset, MARGIN)
        around = log.read(offset - before, end + MARGIN)
        if end < log.size:
            end = offset + _whole_lines(around[before:], end - offset)
        data = masked(around, scrubber.spans(around), before, before + end - offset)
        text = TERMINAL_CODES.sub("", data.decode(errors="replace")).replace("\0", "\ufffd")
    return LogPage(step=step, offset=offset, next_offset=end, size=log.size, eof=end >= log.size, text=text)


def _whole_lines(data: bytes, most: int) -> int:
    """Their length. Failing that, the length of the whole characters."""
    return data.rfind(b"\n", 0, most) + 1 or codecs.utf_8_decode(data[:most], "replace", False)[1] or most
