import json
import os
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine, make_url, text
from typer.testing import CliRunner

from pilothouse import KeysOnly
from pilothouse.cli.main import commands
from tests.support.openid import openid_provider
from tests.support.processes import free_port
from tests.support.receivers import mail_server, smtp_url
from tests.support.tenants import SECRET_KEY


def doctor(folder, **variables):
    env = {f"PILOTHOUSE_{name.upper()}": value for name, value in variables.items()}
    done = CliRunner().invoke(
        commands, ["doctor", "--data-dir", str(folder), "--json"], env=env, catch_exceptions=False
    )
    checks = json.loads(done.stdout)["checks"]
    assert done.exit_code == any(check["status"] == "failed" for check in checks)
    return "\n".join(f"{check['status']} {check['check']}: {check['message']}" for check in checks)


def test_it_makes_nothing_and_names_what_is_set_wrongly(tmp_path):
    found = doctor(tmp_path / "new", pubic_url="https://console.example", new_secret_key="made-up")
    assert "NEW_SECRET_KEY" not in found
    assert "ok database: There is none yet." in found
    assert "Did you mean PILOTHOUSE_PUBLIC_URL?" in found
    assert not (tmp_path / "new").exists()
    (damaged := tmp_path / "file").write_text("No database. " * 100)
    assert "failed files: The folder" in doctor(tmp_path, blob_url=(tmp_path / "file/blobs").as_uri())
    assert "failed settings: --trusted-proxies takes" in doctor(tmp_path, trusted_proxies="nginx")
    assert "failed settings: Invalid value for '--log-level'" in doctor(tmp_path, log_level="loud")
    assert "failed database: It cannot be read" in doctor(tmp_path, database_url=f"sqlite:///{damaged}")
    assert "failed settings: The setting job_lease" in doctor(tmp_path, job_lease="soon")
    found = doctor(tmp_path, database_url=f"postgresql://me:made-up-password@127.0.0.1:{free_port()}/db")
    assert "failed secret key" in found
    assert "failed database: It cannot be read" in found
    assert "made-up-password" not in found


def test_it_checks_a_console_that_has_data(tmp_path, hosted):
    http = hosted(auth=KeysOnly(), data_dir=tmp_path / "data")
    own = {"secret_key": SECRET_KEY, "blob_url": (tmp_path / "files").as_uri()}
    found = doctor(tmp_path / "data", public_url=str(http.base_url), **own)
    for line in ("It is up to date", "ok secret key", "ok files", "ok public URL", "ok work", "There is no admin"):
        assert line in found
    assert not [files for _, _, files in os.walk(tmp_path / "files") if files]
    assert "failed secret key" in doctor(tmp_path / "data", secret_key="another-made-up-key")
    with closing(sqlite3.connect(tmp_path / "data/pilothouse.db")) as database, database:
        database.execute("UPDATE pilothouse_version SET version_num = '9999'")
    assert "failed database: This database was written by a newer" in doctor(tmp_path / "data", **own)


def test_it_logs_in_to_the_mail_server_and_sends_nothing(tmp_path, monkeypatch):
    def mail(url):
        return doctor(tmp_path, smtp_url=url, mail_from="console@example.test")

    with mail_server(tmp_path) as mailbox:
        monkeypatch.setenv("SSL_CERT_FILE", mailbox.authority)
        assert "ok mail" in mail(smtp_url(mailbox))
        assert "failed mail: The mail server refused the login" in mail(smtp_url(mailbox, password="wrong"))
        assert "failed mail: The mail server refused the sender: 530" in mail(f"smtp://127.0.0.1:{mailbox.port}")
    assert "failed mail: The mail server could not be reached" in mail(smtp_url(mailbox))
    assert mailbox.received == []


def test_it_asks_the_openid_issuer_to_describe_itself(tmp_path):
    with openid_provider() as provider:
        issuer = provider.settings["oidc_issuer"]
        assert "ok OpenID" in doctor(tmp_path, **provider.settings)
        found = doctor(tmp_path, oidc_issuer=f"{issuer}/realm", oidc_client_id="console")
        assert "answers 404, and not as a provider" in found
    found = doctor(tmp_path, oidc_issuer=f"http://127.0.0.1:{free_port()}", oidc_client_id="console")
    assert "failed OpenID" in found


@pytest.mark.slow
def test_it_finds_a_postgres_that_does_not_sync(tmp_path, postgres_url):
    url = make_url(postgres_url())
    engine = create_engine(url.set(drivername="postgresql+psycopg"))
    with engine.begin() as connection:
        connection.execute(text(f'ALTER DATABASE "{url.database}" SET synchronous_commit = off'))
    engine.dispose()
    found = doctor(tmp_path, database_url=url.render_as_string(hide_password=False), secret_key=SECRET_KEY)
    assert "It is empty." in found
    assert "failed database: synchronous_commit is off" in found
