"""The models that a boot listed, as they can be offered. A manifest is the repository's word, so each is checked."""

import keyword
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pilothouse.core.errors import Misconfigured
from pilothouse.runs.schema_tools.names import nouns
from pilothouse.sandboxes.backend import AppColumn, AppModel
from pilothouse.sandboxes.guest.app_models import looks_secret


@dataclass(frozen=True)
class Listed:
    model: AppModel
    # Whether another class has its name.
    is_shared: bool

    @property
    def name(self) -> str:
        return f"{self.model.module}.{self.model.name}" if self.is_shared and self.model.module else self.model.name

    @property
    def noun(self) -> str:
        """What its tools and its file are named after."""
        return "_".join(part for part in self.name.split(".") if part != "models")

    @property
    def columns(self) -> list[AppColumn]:
        return [each for each in self.model.columns if each.name.isidentifier() and not looks_secret(each.name)]

    @property
    def choosable(self) -> list[str]:
        return list(dict.fromkeys([*(["id"] if self.model.id_type else []), *(each.name for each in self.columns)]))

    @property
    def refusal(self) -> str | None:
        if not (self.model.module and self.model.orm):
            return "The app's manifest does not give its module and its orm."
        parts = [*self.model.module.split("."), self.model.name]
        if not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
            return "It cannot be imported by its name."
        try:
            nouns(self.noun)
        except Misconfigured:
            return "Tools cannot be named after it. Declare them in the app's code, with name=."
        return None


def listed_models(app_models: list[dict[str, Any]] | None) -> dict[str, Listed]:
    models = [AppModel.model_validate(each) for each in app_models or []]
    counts = Counter(model.name for model in models)
    return {each.name: each for each in (Listed(model, counts[model.name] > 1) for model in models)}
