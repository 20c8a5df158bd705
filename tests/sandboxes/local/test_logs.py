from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from pilothouse.access.scrubber import Scrubber
from pilothouse.sandboxes.local import log_file
from pilothouse.sandboxes.local.logs import StepLog, read_page

SECRET = "QWERTY-ZXCVB-QWERTY"
SCRUBBER = Scrubber([SECRET])
PIECES = st.lists(st.sampled_from([SECRET, "\n", "é", "漢", "plain ", "\r"]), max_size=20).map("".join)


def pages(path, limit):
    found = [read_page(path, "step", 0, limit, SCRUBBER)]
    while not found[-1].eof:
        found.append(read_page(path, "step", found[-1].next_offset, limit, SCRUBBER))
    return [page.text for page in found]


@settings(max_examples=40)
@given(text=PIECES, size=st.integers(4, 40))
def test_no_cut_changes_a_log_or_shows_part_of_a_secret(tmp_path_factory, text, size):
    path, data = tmp_path_factory.mktemp("log") / "step.log", text.encode()
    with closing(StepLog(path, SCRUBBER)) as log:
        for at in range(0, len(data), size):
            log.write(data[at : at + size])
    assert path.read_bytes().decode() == "".join(pages(path, size)) == text.replace(SECRET, "[REDACTED]")
    path.write_bytes(data)
    assert "".join(pages(path, size)).replace("[REDACTED]", "") == text.replace(SECRET, "")


def test_a_long_line_keeps_its_start_and_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "PART_BYTES", 200_000)
    data = f"first {(SECRET + 'x' * 500) * 8000} last".encode()
    with closing(StepLog(tmp_path / "step.log", SCRUBBER)) as log:
        for at in range(0, len(data), 65_536):
            log.write(data[at : at + 65_536])
    stored = b"".join(part.read_bytes() for part in tmp_path.iterdir())
    assert (len(stored) < 1_000_000, b"Q" in stored, b"Y" in stored) == (True, False, False)
    text = "".join(pages(tmp_path / "step.log", 100_000))
    assert (text[:16], text[-6:], text.count("bytes are left out")) == ("first [REDACTED]", "x last", 1)
