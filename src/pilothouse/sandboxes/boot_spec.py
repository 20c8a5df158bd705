"""A boot as plain data, which a backend runs in place of the checkout's own `sandbox.yml`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

StartUrl = Annotated[str, Field(pattern=r"^/([^/\\\s][^\\\s]*)?$", max_length=2000)]


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str
    timeout: float = 300


class Step(Command):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,49}$")]
    # It runs even where the spec does not apply, after the setup of the checkout's `sandbox.yml`.
    always: bool = False


class BootSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str = "custom"
    # A checkout that has the console already boots as it would without a `without_console` spec, but for the spec's
    # `env`, `secrets` and `always` steps.
    apply: Literal["always", "without_console", "never"] = "always"
    steps: list[Step] = []
    env: dict[str, str] = {}
    # They travel in memory only.
    secrets: dict[str, str] = Field({}, exclude=True, repr=False)
    manifest: Command | None = None
    start: Command | None = None
    start_url: StartUrl | None = None
    keep_on_failure: bool = False
    timeout: float | None = None
