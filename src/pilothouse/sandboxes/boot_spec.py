"""A boot as plain data, which a backend runs in place of the checkout's own `sandbox.yml`."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


def _path_of_app(text: str) -> str:
    if not re.fullmatch(r"/([^/\\\s][^\\\s]*)?", text):
        raise ValueError("must be a path of the app, such as /orders, with no host, space or backslash")
    return text


StartUrl = Annotated[str, Field(max_length=2000), AfterValidator(_path_of_app)]
VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_]*"
RESERVED_STEPS = ("checkout", "preflight", "setup", "manifest", "start", "server")
# What is the sandbox's own, and what changes how Python, Node or git load code.
NO_SECRETS_NAME = re.compile(
    "PORT|PATH|(.*_)?DATABASE_URL|PILOTHOUSE_SANDBOX_.*|PYTHON.*|VIRTUAL_ENV|UV_(?!INDEX_.+_(USERNAME|PASSWORD)$).*"
    "|PIP_.*|DJANGO_SETTINGS_MODULE|LD_.*|DYLD_.*|GIT_.*|NODE_OPTIONS|BASH_ENV|ENV"
)


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str
    timeout: float = Field(300, gt=0)


class Step(Command):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,49}$")]
    # It runs even where the spec does not apply, after the setup of the checkout's `sandbox.yml`.
    always: bool = False
    # The `setup` of the checkout's `sandbox.yml`, if it has one, runs in place of such steps.
    unless_setup: bool = False


class BootSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    kind: str = "custom"
    # A checkout that has the console already boots as it would without a `without_console` spec, but for the spec's
    # `env`, `secrets` and `always` steps.
    apply: Literal["always", "without_console", "never"] = "always"
    # Refuses a checkout that is no app to bootstrap, before any of its commands runs.
    preflight: bool = False
    # A `manifest` or `start` in the checkout's `sandbox.yml` goes before the spec's.
    yields: bool = False
    # The app's console serves `/mcp` alone, to the manifest's token alone.
    mcp_only: bool = False
    steps: list[Step] = []
    env: dict[str, str] = {}
    # They travel in memory only.
    secrets: dict[str, str] = Field({}, exclude=True, repr=False)
    manifest: Command | None = None
    start: Command | None = None
    start_url: StartUrl | None = None
    keep_on_failure: bool = False
    timeout: float | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [*RESERVED_STEPS, *(step.name for step in self.steps)]
        if taken := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the step name {taken} is taken")
        if both := next((step.name for step in self.steps if step.always and step.unless_setup), None):
            raise ValueError(f"the step {both} runs always, so it cannot have unless_setup")
        for name in *self.env, *self.secrets:
            if not re.fullmatch(VARIABLE_NAME, name):
                raise ValueError(f"{name!r} cannot name a variable")
        if refused := next(filter(NO_SECRETS_NAME.fullmatch, self.secrets), None):
            raise ValueError(f"a secret may not set {refused}")
        return self
