"""Recent results of the tools that only read, so that a model that repeats itself costs no second request."""

import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

KEPT_SECONDS = 300
KEPT_RESULTS = 256

Result = dict[str, Any]


class ResultCache:
    """For the runs' loop alone."""

    def __init__(self) -> None:
        self._results: OrderedDict[tuple[str, str, str], tuple[float, Result]] = OrderedDict()

    async def through(
        self, tenant_id: str, tool: str, argument: str, work: Callable[[str], Awaitable[Result]]
    ) -> Result:
        key = tenant_id, tool, argument
        self._drop_old()
        if kept := self._results.get(key):
            return {**kept[1], "cached": True}
        result = await work(argument)
        # An error page is a result too, but the next try may do better.
        if result.get("status", 200) < 400:
            self._results.pop(key, None)
            self._results[key] = time.monotonic() + KEPT_SECONDS, dict(result)
            self._drop_old()
        return result

    def _drop_old(self) -> None:
        results = self._results
        while results and (len(results) > KEPT_RESULTS or next(iter(results.values()))[0] <= time.monotonic()):
            results.popitem(last=False)
