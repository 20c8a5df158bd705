"""Makes a command an occasion. Every command imports this, so it loads the database's libraries only if it writes."""

from collections.abc import Iterator
from contextlib import contextmanager

from pilothouse.access.audit.occasion import Occasion, opened

# What these do in their own name is nobody's deed, and their requests are occasions of their own.
SERVERS = ("serve", "worker", "demo")


@contextmanager
def audited_command(name: str) -> Iterator[None]:
    occasion = Occasion("cli", name, is_over=name in SERVERS)
    try:
        with opened(occasion):
            yield
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            occasion.outcome = "failed"
        raise
    finally:
        if occasion.deed:
            from pilothouse.access.audit.writing import write_rest

            write_rest(occasion)
