import random
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from pilothouse.llm.prices import PriceBook

MODELS = [
    ("gpt-5-mini-2025-08-07", "openai"),
    ("o3", "openai"),
    ("claude-sonnet-4-5", "anthropic"),
    ("gemini-2.5-pro", "google"),
    ("deepseek-chat", "deepseek"),
    ("sonar", "perplexity"),
]


@pytest.mark.parametrize(("model", "provider"), MODELS)
def test_cached_rates_give_the_catalogs_own_total_at_any_size_and_time(model, provider):
    rng = random.Random(model)
    for _ in range(200):
        at, output = rng.uniform(1.72e9, 1.8e9), rng.randrange(5000)
        plain, cached, written = (rng.randrange(150_000) for _ in range(3))
        input = plain + cached + written
        usage = Usage(input_tokens=input, cache_read_tokens=cached, cache_write_tokens=written, output_tokens=output)
        when = datetime.fromtimestamp(at, UTC)
        expected = calc_price(usage, model, provider_id=provider, genai_request_timestamp=when).total_price
        rates = PriceBook().quote(model, provider, at, input).rates
        assert rates.cost(input, output, cached, written) == pytest.approx(float(expected))
