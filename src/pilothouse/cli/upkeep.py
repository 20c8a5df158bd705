"""`backup`, `restore`, `move` and `rotate-key`, which work straight on the database."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pilothouse.cli.exits import BadCommand, treat_sigterm_as_ctrl_c
from pilothouse.cli.inputs import ask
from pilothouse.cli.opening import platform_for
from pilothouse.cli.options import App, DatabaseUrl, DataDir
from pilothouse.cli.terminal import remark

if TYPE_CHECKING:
    from pilothouse.core.settings import Settings

KeepFiles = Annotated[
    bool, Option("--keep-files", help="The blob store has this console's files already. Add only the missing ones.")
]


def backup(
    file: Annotated[Path, Argument(help="Where to write it. In a folder, it is named after the time.")] = Path(),
    with_key: Annotated[
        bool, Option("--with-key", help="Put the secret key in it. Whoever has the file can then read the vault.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier backup, once this one is whole.")
    ] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Write all of a console's data to one file, and print its name. The console may be serving."""
    from pilothouse.upkeep.backup.copies import back_up

    settings = _settings(app, data_dir, database_url)
    if file.is_dir():
        file /= f"pilothouse-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
    copied = back_up(settings, file, with_key=with_key, overwrite=overwrite)
    print(file)
    remark(f"Backed up {_listed(copied.held)} in {file.stat().st_size / 1e6:,.1f} MB.")
    if with_key:
        remark("It holds the secret key, so guard it as you would the vault's secrets.")
    else:
        remark(f"The secret key is not in it, and restoring the vault needs it. Keep {_key_place(settings)} safe too.")


def restore(
    file: Annotated[Path, Argument(help="From `pilothouse backup`.")],
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The console's `secret_key` file. Default: PILOTHOUSE_SECRET_KEY.")
    ] = None,
    without_secrets: Annotated[
        bool, Option("--without-secrets", help="If the key is lost: restore all but the vault.")
    ] = False,
    keep_files: KeepFiles = False,
    check: Annotated[bool, Option("--check", help="Only check the file and the key.")] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Load a backup into a new data folder or an empty database, on SQLite or PostgreSQL."""
    from pilothouse.upkeep.backup import copies

    settings = _settings(app, data_dir, database_url)
    if check:
        copied = copies.check(settings, file, key_file=key_file, without_secrets=without_secrets)
    else:
        copied = copies.restore(
            settings, file, key_file=key_file, without_secrets=without_secrets, keep_files=keep_files
        )
    held = f"{_listed(copied.held)}, as of {copied.as_of:%Y-%m-%d %H:%M:%S} UTC"
    print(f"The backup is whole. It holds {held}." if check else f"Restored {held}.")
    if copied.failed:
        print(f"Unfinished then, and now failed as of unknown outcome: {_listed(copied.failed)}.")
    if copied.dropped:
        print(f"Left out with the vault, to enter again: {_listed(copied.dropped)}.")
    if not (check or settings.uses_sqlite or settings.secret_key):
        value = "a new key" if without_secrets else f"what {_key_place(settings)} holds"
        print(f"On PostgreSQL, set PILOTHOUSE_SECRET_KEY on every server to {value}.")


def move(
    to: Annotated[
        str, Option(envvar="PILOTHOUSE_MOVE_TO", metavar="URL", help="postgresql://... of an empty database.")
    ],
    to_blob_url: Annotated[
        str | None,
        Option(envvar="PILOTHOUSE_MOVE_TO_BLOB_URL", metavar="URL", help="Copy the files there. Default: they stay."),
    ] = None,
    keep_files: KeepFiles = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Copy a stopped console from SQLite to PostgreSQL. Paused runs go on there."""
    from pilothouse.upkeep.backup import copies

    source = _settings(app, data_dir, database_url)
    destination = source.model_copy(update={"database_url": to, "blob_url": to_blob_url or source.blob_url})
    copied = copies.move(source, destination, keep_files=keep_files)
    print(f"Copied {_listed(copied.held)} to PostgreSQL. From now on, serve with:")
    print("  PILOTHOUSE_DATABASE_URL  the new database")
    print(f"  PILOTHOUSE_SECRET_KEY    {'as it is' if source.secret_key else f'what {_key_place(source)} holds'}")
    if to_blob_url:
        print("  PILOTHOUSE_BLOB_URL      the new blob store")
    elif not source.blob_url:
        print(f"  PILOTHOUSE_DATA_DIR      {source.data_dir}, where the files stay")
    print("A console on PostgreSQL asks for a sign-in or a key. `pilothouse users create` makes a member.")
    print("Traces take about twice the room there. Raise any limit on size first, or it deletes the oldest.")
    print("The SQLite files are as they were. Do not serve them again, or their unfinished runs go on twice.")


def rotate_key(
    new_key_stdin: Annotated[
        bool, Option("--new-key-stdin", help="Default: PILOTHOUSE_NEW_SECRET_KEY, or a new one in the data folder.")
    ] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Change the secret key, and seal the vault under the new one."""
    from pilothouse.upkeep import rotating
    from pilothouse.upkeep.backup.copies import require_console

    new = (
        ask("New secret key", hidden=True) if new_key_stdin else os.environ.get("PILOTHOUSE_NEW_SECRET_KEY", "").strip()
    )
    if new_key_stdin and not new:
        raise BadCommand("Standard input has no key.")
    require_console(_settings(app, data_dir, database_url))
    platform = platform_for(app, data_dir, database_url)
    count = rotating.rotate_key(platform, new or None)
    print(f"Sealed {_listed({'value': count})} under the new key.")
    if platform.settings.secret_key:
        print("Set PILOTHOUSE_SECRET_KEY to it, and start every server and worker again.")
    else:
        print(f"It is in {_key_place(platform.settings)}. If the console is running, start it again.")
    print("Earlier backups still need the old key, so take a new backup now.")


def _settings(app: str | None, data_dir: Path | None, database_url: str | None) -> "Settings":
    """Unless it takes an app, this opens no console, and so makes and migrates none."""
    from pilothouse.core.settings import load_settings

    treat_sigterm_as_ctrl_c()
    if app:
        return platform_for(app, data_dir, database_url).settings
    return load_settings(data_dir=data_dir, database_url=database_url)


def _key_place(settings: "Settings") -> str:
    from pilothouse.access.master_key import KEY_FILE

    path = settings.data_dir / KEY_FILE
    return str(path) if path.exists() and not settings.secret_key else "PILOTHOUSE_SECRET_KEY"


def _listed(counts: Mapping[str, int]) -> str:
    def counted(name: str, count: int) -> str:
        return f"{count:,} {name}{'' if count == 1 else 'es' if name.endswith(('sh', 'x')) else 's'}"

    *first, last = [counted(*each) for each in counts.items()]
    return f"{', '.join(first)} and {last}" if first else last
