from pilothouse.agents.configuration import DEFAULT_ACTION
from pilothouse.agents.models import Agent


def compose(agent: Agent, action_name: str | None) -> tuple[str, str]:
    """The action in effect, and its instructions. An action that the agent does not have is `ask`."""
    base = agent.instructions or ""
    for action in agent.action_prompts:
        if action["name"] == action_name:
            return action["name"], "\n\n".join(filter(None, (base, action["prompt"])))
    return DEFAULT_ACTION, base
