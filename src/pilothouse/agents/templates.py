"""Starting points for an agent: whole templates, and presets, which give an icon and suggestions."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field
from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.editing import create_agent
from pilothouse.agents.models import TemplateUse
from pilothouse.agents.records import locked_agents, require_reading
from pilothouse.agents.schemas import AgentDetail, AgentFields, AgentName, NamedAction, PresetType
from pilothouse.core.database import Database
from pilothouse.core.errors import NotFound

Category = Literal["productivity", "development", "research", "creative", "data", "automation"]


class Template(BaseModel):
    id: str = Field(description="The same as its slug")
    slug: str
    name: str
    description: str
    category: Category
    featured: bool = False
    usage_count: int = Field(description="How many agents this tenant has made from it")
    preset_type: PresetType
    provider: str
    model: str
    instructions: str
    action_prompts: list[NamedAction]
    tools: list[str]
    mcp_servers: list[str]
    settings: dict[str, Any] = Field(alias="model_config")
    instruction_sets: list[str]


class TemplateList(BaseModel):
    templates: list[Template]
    categories: list[Category]


class TemplateReply(BaseModel):
    template: Template


class TemplateChoice(BaseModel):
    name: AgentName | None = None
    agent: AgentFields = Field(AgentFields(), description="Fields to set in place of the template's")


class Preset(BaseModel):
    id: PresetType
    name: str
    appearance: dict[str, str] = {}
    suggested_tools: list[str]
    suggested_instructions: str


class PresetList(BaseModel):
    presets: list[Preset]


def list_presets(caller: Caller) -> PresetList:
    require_reading(caller)
    return PresetList(presets=_catalog()["presets"])


def list_templates(
    database: Database, caller: Caller, category: Category | None = None, featured: bool | None = None
) -> TemplateList:
    require_reading(caller)
    with database.read(caller.tenant_id) as session:
        uses = {use.slug: use.count for use in session.scalars(select(TemplateUse))}
    templates = [
        Template(**_fields(entry), id=entry["slug"], usage_count=uses.get(entry["slug"], 0))
        for entry in _catalog()["templates"]
    ]
    wanted = [each for each in templates if category in (None, each.category) and featured in (None, each.featured)]
    return TemplateList(templates=wanted, categories=list(get_args(Category)))


def get_template(database: Database, caller: Caller, slug: str) -> Template:
    by_slug = {template.slug: template for template in list_templates(database, caller).templates}
    return by_slug[_entry(slug)["slug"]]


def use_template(platform: Platform, caller: Caller, slug: str, choice: TemplateChoice) -> AgentDetail:
    caller.require("edit_agents", scope="agents:write")
    fields = _fields(_entry(slug)) | {"slug": None} | choice.agent.columns(only_given=True)
    fields["name"] = choice.name or fields["name"]
    agent = create_agent(platform, caller, AgentFields.model_validate(fields))
    with locked_agents(platform.database, caller.tenant_id) as session:
        if use := session.scalar(select(TemplateUse).filter_by(slug=slug)):
            use.count += 1
        else:
            session.add(TemplateUse(slug=slug, count=1))
    return agent


@cache
def _catalog() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _entry(slug: str) -> dict[str, Any]:
    entries: list[dict[str, Any]] = _catalog()["templates"]
    if (entry := next((each for each in entries if each["slug"] == slug), None)) is None:
        raise NotFound("There is no such template.")
    return entry


def _fields(entry: dict[str, Any]) -> dict[str, Any]:
    return {
        **AgentFields().columns(),
        **entry,
        "model_config": {"temperature": entry["temperature"]},
        "action_prompts": [{"name": name, "prompt": prompt} for name, prompt in entry.get("actions", {}).items()],
    }
