"""The model that a run talks to."""

import pydantic_ai  # noqa: F401  Whole first, as another thread may be importing it too.
from pydantic_ai.models import Model

from pilothouse.agents.providers.credentials import resolve_endpoint, user_for, user_in_replays
from pilothouse.llm.models import load, model_for
from pilothouse.runs.engine.segment import Segment


class ModelSource:
    """Making one finds the credentials and loads the provider's library, which blocks."""

    def __init__(self, segment: Segment) -> None:
        runs, run, plan = segment.runs, segment.run, segment.journal.plan
        self._name, self._api = run.model, plan.model_config.get("api")
        self._hosts_own = runs.declarations.model_object(plan.declared_slug, run.tenant_id, run.provider, run.model)
        if self._hosts_own is None:
            user = user_for(segment.known_actor, run.actor_id)
            user = user_in_replays(runs.platform, user) if plan.script else user
            self._endpoint = resolve_endpoint(runs.platform, run.tenant_id, user, run.provider)
            segment.mask(self._endpoint.api_key)
            load(self._endpoint, self._api)

    @property
    def is_the_hosts(self) -> bool:
        return self._hosts_own is not None

    def model(self, *, with_tools: bool) -> Model:
        """Call it on the loop that will use the model."""
        return self._hosts_own or model_for(self._endpoint, self._name, self._api, with_tools=with_tools)
