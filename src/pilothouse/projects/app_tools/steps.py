"""The steps by which a boot writes the chosen tools. They need only `sh`, so any backend and any checkout runs them."""

from collections.abc import Iterator, Mapping, Sequence
from shlex import quote

from pilothouse.projects.app_tools.files import HEAD_LINES, MANAGED_MARKER, TOOLS_FOLDER, tools_path, tools_text
from pilothouse.projects.app_tools.listing import Listed, listed_models
from pilothouse.projects.app_tools.schemas import ChosenModel
from pilothouse.projects.models import Project
from pilothouse.sandboxes.boot_spec import Step

STEP = "schema_tools"
MOST_STEPS = 10
# Linux takes 128 KB in one argument.
COMMAND_BYTES = 60_000

_REMOVE = f"""for file in {TOOLS_FOLDER}/*_tools.py; do
  if [ -f "$file" ] && head -n {HEAD_LINES} "$file" | grep -q {quote(MANAGED_MARKER)}; then rm "$file"; fi
done
"""
_WRITE = """if [ -e {path} ] || [ -L {path} ]; then echo "{path} is the repository's own, and is left as it is."
else mkdir -p {folder}; printf %s {text} > {path}; fi
"""


def schema_tools_steps(project: Project) -> list[Step]:
    """None until a choice has been saved, so that a new project keeps the files that its repository has."""
    if project.tools_chosen_at is None:
        return []
    return steps_of([ChosenModel(**each) for each in project.schema_tools], listed_models(project.app_models))


def steps_of(choices: Sequence[ChosenModel], models: Mapping[str, Listed]) -> list[Step]:
    commands = [_REMOVE]
    for command in _writing(choices, models):
        if len((commands[-1] + command).encode()) > COMMAND_BYTES:
            commands.append("")
        commands[-1] += command
    names = [STEP, *(f"{STEP}_{number}" for number in range(2, len(commands) + 1))]
    return [
        Step(name=name, command=f"set -e\n{command}", timeout=60, always=True)
        for name, command in zip(names, commands, strict=True)
    ]


def _writing(choices: Sequence[ChosenModel], models: Mapping[str, Listed]) -> Iterator[str]:
    """What the app no longer has is left out."""
    for choice in choices:
        if (listed := models.get(choice.model)) is None or listed.refusal:
            continue
        known = set(listed.choosable)
        filterable, returns = (
            [each for each in names if each in known] for names in (choice.filterable, choice.returns)
        )
        if returns:
            text = quote(tools_text(listed, filterable, returns))
            yield _WRITE.format(path=tools_path(listed.noun), folder=TOOLS_FOLDER, text=text)
