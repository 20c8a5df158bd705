import pytest
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from pilothouse.agents.schemas import AgentFields
from pilothouse.llm.endpoints import BUILT_IN
from pilothouse.llm.prices import PriceBook

PROVIDERS = {"openai": OpenAIProvider, "anthropic": AnthropicProvider}
DEFAULT = AgentFields()
SUGGESTED = [(provider, model) for provider in PROVIDERS for model in BUILT_IN[provider].models]


@pytest.mark.parametrize(("provider", "model"), [(DEFAULT.provider, DEFAULT.model), *SUGGESTED])
def test_a_model_that_we_suggest_has_a_price_and_no_date_of_retirement(provider, model):
    assert PROVIDERS[provider].model_profile(model).get("deprecation") is None
    assert PriceBook().quote(model, provider, 1.8e9, 1000).source == "catalog"
