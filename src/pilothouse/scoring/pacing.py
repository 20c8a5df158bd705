"""How many replays go to one provider at once."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0


class Pace:
    """Halves on a 429, waits out Retry-After, and grows back by one for each round that goes well. For one loop."""

    def __init__(self, most: int) -> None:
        self.most = self.limit = most
        self._active = self._since_change = 0
        self._next_wait = FIRST_WAIT
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._pause: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # It was let in at the same moment.
                self._leave()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._finish()

    async def slot(self) -> AbstractContextManager[Callable[[], None]]:
        """For a holder that may be done before its block ends, and then calls what the block is given."""
        await self.__aenter__()
        return self._held()

    @contextmanager
    def _held(self) -> Iterator[Callable[[], None]]:
        with ExitStack() as holding:
            holding.callback(self._finish)
            yield holding.close

    def _finish(self) -> None:
        if self._pause is None:
            self._since_change += 1
            if self._since_change >= self.limit:
                self.limit, self._since_change, self._next_wait = min(self.most, self.limit + 1), 0, FIRST_WAIT
        self._leave()

    def throttled(self, seconds: float | None = None) -> None:
        """With no `seconds`, the wait doubles for as long as the refusals go on."""
        loop = asyncio.get_running_loop()
        if self._pause is None:  # The other refusals of one burst say nothing new of the limit.
            self.limit, self._since_change = max(1, self.limit // 2), 0
            seconds, self._next_wait = seconds or self._next_wait, 2 * self._next_wait
        until = loop.time() + min(seconds or 0, LONGEST_WAIT)
        if self._pause is not None:
            until = max(until, self._pause.when())
            self._pause.cancel()
        self._pause = loop.call_at(until, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _leave(self) -> None:
        self._active -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._pause is None and self._active < self.limit:
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._active += 1
                turn.set_result(None)
