import pytest
from sqlalchemy import delete, func, insert, select, text, update
from sqlalchemy.orm import aliased

from pilothouse.access.models import ApiKey
from pilothouse.core.database import Base


def test_every_table_is_prefixed_and_has_a_tenant():
    for name, table in Base.metadata.tables.items():
        assert name.startswith("pilothouse_")
        assert not table.c.tenant_id.nullable


def test_a_session_sees_and_changes_only_its_tenants_rows(any_api, new_tenant):
    other = new_tenant(any_api.database)
    [theirs] = other.get("/api/api_keys").json()["api_keys"]
    with any_api.platform.database.write(any_api.tenant_id) as session:
        assert session.get(ApiKey, theirs["id"]) is None
        assert session.scalar(select(func.count()).select_from(ApiKey)) == 1
        assert session.scalars(select(aliased(ApiKey).tenant_id)).all() == [any_api.tenant_id]
        assert session.scalar(select(select(ApiKey.id).where(ApiKey.id == theirs["id"]).exists())) is False
        assert session.execute(update(ApiKey).values(name="renamed")).rowcount == 1
        assert session.execute(delete(ApiKey)).rowcount == 1
    assert other.get("/api/api_keys").json()["api_keys"] == [theirs]


@pytest.mark.parametrize(
    "statement", [text("SELECT * FROM pilothouse_api_keys"), select(ApiKey.__table__), insert(ApiKey)]
)
def test_a_statement_that_cannot_be_limited_to_a_tenant_is_refused(api, statement):
    with api.platform.database.read(api.tenant_id) as session, pytest.raises(TypeError):
        session.execute(statement)


def test_a_row_cannot_be_given_to_another_tenant(api):
    with pytest.raises(ValueError, match="another tenant"), api.platform.database.write(api.tenant_id) as session:
        session.scalar(select(ApiKey)).tenant_id = "someone else"
