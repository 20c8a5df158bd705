"""Looks for words in everything that a console has on disk."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

import psycopg
import zstandard

# pg_statistic and its long values, which only a superuser can rewrite.
_PLANNERS_STATISTICS = ("2619", "2840")
_FRAMES = re.compile(rb"\x28\xb5\x2f\xfd|\x1f\x8b\x08")


def stored_files(data_dir, database_url=None):
    """On PostgreSQL, those of its tables and indexes too."""
    files = [file for file in data_dir.rglob("*") if file.is_file()]
    if database_url:
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute("CHECKPOINT")
            place = "current_setting('data_directory') || '/base/' || oid"
            (folder,) = connection.execute(
                f"SELECT {place} FROM pg_database WHERE datname = current_database()"
            ).fetchone()
            files += [file for file in Path(folder).iterdir() if not file.name.startswith(_PLANNERS_STATISTICS)]
    return files


def files_holding(word, files):
    """As it is, or compressed. An index may store a word without the beginning that it shares with another."""
    ending = word[3:].encode()
    return sorted(file.name for file in files if any(ending in content for content in _readings(file)))


def _readings(file):
    with suppress(FileNotFoundError):
        yield (data := file.read_bytes())
        for frame in _FRAMES.finditer(data):
            with suppress(zstandard.ZstdError, zlib.error):
                inflater = (
                    zlib.decompressobj(31) if len(frame[0]) == 3 else zstandard.ZstdDecompressor().decompressobj()
                )
                yield inflater.decompress(data[frame.start() : frame.start() + 200_000])
