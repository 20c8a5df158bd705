import pytest
from sqlalchemy import text

from pilothouse import KeysOnly, PilothouseError
from pilothouse.core.settings import Settings
from tests.support.processes import wait_for
from tests.support.sample_trace import sample_trace

VALUE = "made-up-provider-key-5521"


def save(api, name="provider", value=VALUE, host=None):
    with api.platform.database.write(api.tenant_id) as session:
        api.platform.vault.put(session, name, value, host=host)


def read(api, name="provider", host=None):
    with api.platform.database.read(api.tenant_id) as session:
        return api.platform.vault.get(session, name, host=host)


def stored_answer(http, answer):
    """What comes back from a trace in which a model gave this answer."""
    body = sample_trace(**{"llm.completion": answer})
    http.post("/api/traces", json=body).raise_for_status()
    return http.get(f"/api/traces/{body['traces'][0]['trace_id']}").raise_for_status().text


def test_a_secret_is_encrypted_and_belongs_to_its_tenant(any_api, new_tenant):
    other = new_tenant(any_api.database)
    save(any_api, value="replaced")
    save(any_api)
    with pytest.raises(PilothouseError, match="No secret"):
        read(other)
    save(other, value="the other tenant's")
    assert read(any_api) == VALUE
    with any_api.platform.database.across_tenants() as connection:
        assert not any(
            VALUE.encode() in row for row in connection.scalars(text("SELECT sealed FROM pilothouse_secrets"))
        )


def test_a_secret_goes_only_to_its_host(api):
    save(api, host="API.provider.example")
    assert read(api, host="api.provider.example") == VALUE
    for host in ("elsewhere.example", None):
        with pytest.raises(PilothouseError, match="another host"):
            read(api, host=host)


def test_the_scrubber_follows_the_vault_at_once(any_api):
    vault, tenant_id = any_api.platform.vault, any_api.tenant_id
    assert vault.scrubber(tenant_id).scrub(VALUE) == VALUE
    save(any_api)
    assert vault.scrubber(tenant_id).scrub(VALUE) == "[REDACTED]"
    assert vault.scrubber("another tenant").scrub(VALUE) == VALUE
    with any_api.platform.database.write(tenant_id) as session:
        vault.delete(session, "provider")
    assert vault.scrubber(tenant_id).scrub(VALUE) == VALUE


def test_a_secret_saved_by_another_process_is_soon_masked_in_traces(any_api):
    assert VALUE in stored_answer(any_api, VALUE)
    save(any_api)
    assert wait_for(lambda: VALUE not in stored_answer(any_api, VALUE), 5)


def test_credentials_in_the_environment_and_our_own_keys_are_masked_in_traces(serve):
    server = serve(env={"OPENAI_API_KEY": VALUE, "DB_PASSWORD": "auth"})
    token = (server.data_dir / "operator_token").read_text().strip()
    with server.client() as http:
        assert "auth [REDACTED] [REDACTED] auth" in stored_answer(http, f"auth {VALUE} {token} auth")


def test_every_secret_among_the_settings_is_masked(new_console):
    names = [name for name, field in Settings.model_fields.items() if "SecretStr" in str(field.annotation)]
    given = {name: f"made-up-{name}-7731" for name in [*names, "bootstrap_requirement"]}
    urls = {
        "smtp_url": f"smtp://me:{given['smtp_url']}@mail.example.test",
        "bootstrap_requirement": f"pilothouse @ https://me:{given['bootstrap_requirement']}@example.test/p.whl",
    }
    console = new_console(auth=KeysOnly(), mail_from="console@example.test", **given | urls)
    assert set(map(console.platform.vault.common_scrubber.scrub, given.values())) == {"[REDACTED]"}


def test_a_wrong_key_is_refused_at_start(new_console, database_url, tmp_path):
    same_data = {"auth": KeysOnly(), "database_url": database_url, "data_dir": tmp_path}
    new_console(secret_key="the first key", **same_data)
    with pytest.raises(PilothouseError, match="not the one"):
        new_console(secret_key="another key", **same_data)
    new_console(secret_key="the first key", **same_data)


def test_a_lost_key_file_is_not_quietly_replaced(new_console, tmp_path):
    new_console(auth=KeysOnly(), data_dir=tmp_path, secret_key=None)
    key = (tmp_path / "secret_key").read_text().strip()
    (tmp_path / "secret_key").unlink()
    with pytest.raises(PilothouseError, match="is missing"):
        new_console(auth=KeysOnly(), data_dir=tmp_path, secret_key=None)
    assert not (tmp_path / "secret_key").exists()
    new_console(auth=KeysOnly(), data_dir=tmp_path, secret_key=key)


def test_postgresql_needs_a_key_to_be_set(new_console, postgres_url):
    with pytest.raises(PilothouseError, match="PILOTHOUSE_SECRET_KEY"):
        new_console(auth=KeysOnly(), database_url=postgres_url(), secret_key=None)
