"""What a console holds of the fix loop."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from pilothouse.access.platform import Platform
from pilothouse.evaluations.feature import Evaluations
from pilothouse.sandboxes.feature import Sandboxes


@dataclass(frozen=True)
class Fixing:
    evaluations: Evaluations
    sandboxes: Sandboxes

    @property
    def platform(self) -> Platform:
        return self.evaluations.platform


async def _fixing_of(request: Request) -> Fixing:
    return Fixing(request.app.state.evaluations, request.app.state.sandboxes)


FixingDep = Annotated[Fixing, Depends(_fixing_of)]
