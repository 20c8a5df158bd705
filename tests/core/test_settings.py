import inspect
import re
from dataclasses import fields
from datetime import timedelta

import pytest

from pilothouse import LocalOnly, Pilothouse, PilothouseError
from pilothouse.access.grants import ACTIONS, SCOPES
from pilothouse.access.hooks import Hooks
from pilothouse.core.settings import Settings, load_settings
from tests.support.processes import REPOSITORY


def names_in_tables(page):
    return set(re.findall(r"^\| `([\w:]+)` \|", (REPOSITORY / "docs" / page).read_text(), re.MULTILINE))


def test_settings_keywords_and_docs_agree():
    names = {*Settings.model_fields, *(hook.name for hook in fields(Hooks))}
    assert set(inspect.signature(Pilothouse).parameters) == names
    assert names_in_tables("settings.md") == names


def test_the_docs_list_every_action_and_scope():
    assert set(re.findall(r"`([\w:]+)`", (REPOSITORY / "docs/access.md").read_text())) >= {*ACTIONS, *SCOPES}


@pytest.mark.parametrize("written", ["12h", " 12 H ", "0.5d", "720m", "43200", "PT12H", 43200, timedelta(hours=12)])
def test_ways_to_write_a_duration(written):
    assert load_settings(trace_retention=written).trace_retention == timedelta(hours=12)


def test_a_keyword_wins_over_its_variable_and_an_empty_variable_is_unset(monkeypatch, hosted):
    monkeypatch.setenv("PILOTHOUSE_TRACE_RETENTION", "30d")
    monkeypatch.setenv("PILOTHOUSE_PUBLIC_URL", "")
    for keyword, days in [(None, 30), ("1w", 7), (lambda tenant_id: timedelta(days=2), 2)]:
        info = hosted(auth=LocalOnly(), trace_retention=keyword).get("/api/data/retention").json()
        assert info["operator_limits"]["trace_days"] == days


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("trace_retention", "soon"),
        ("trace_retention", "0d"),
        ("public_url", "console.example"),
        ("public_url", "http://console.example"),
        ("public_url", "https://me:hunter2@console.example"),
        ("ingest_api_key", ""),
        ("database_url", "mysql://me:hunter2@db/app"),
        ("database_url", "postgresql://me:p@hunter2@db/app"),
        ("database_url", "me:hunter2"),
        ("database_url", "sqlite://"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(new_console, name, value):
    with pytest.raises(PilothouseError, match=name) as refusal:
        new_console(auth=LocalOnly(), **{name: value})
    assert "hunter2" not in str(refusal.value)


def test_each_mounted_app_has_a_data_folder_of_its_own(tmp_path):
    def folder_of(source):
        module = {"__file__": str(tmp_path / source), "Pilothouse": Pilothouse, "LocalOnly": LocalOnly}
        return eval("Pilothouse(auth=LocalOnly())", module).platform.settings.data_dir

    assert folder_of("one/shop/app.py") == folder_of("one/shop/app.py") != folder_of("two/shop/app.py")
    assert not folder_of("one/shop/app.py").is_relative_to(tmp_path)
