"""What a tool knows of the run that calls it, and how it asks a person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    id: str
    trace_id: str
    conversation_id: str
    agent_id: str
    agent_name: str
    agent_slug: str


class Asked(BaseException):
    """Stops a tool at a question. It is no Exception, so that the tool's own `except Exception` lets it by."""

    def __init__(
        self, kind: Literal["text", "choice", "confirm", "secret"], prompt: str, options: list[str] | None = None
    ) -> None:
        self.kind, self.prompt, self.options = kind, prompt, options


class ToolContext:
    """Asking stops the tool. Once a person has answered, it runs again from its start and the question returns the
    answer, so ask before you act. If they decline, it does not run again.
    """

    def __init__(
        self,
        *,
        run: RunInfo,
        tenant_id: str,
        actor: Any = None,
        idempotency_key: str = "",
        answers: Iterable[tuple[str, Any]] = (),
    ) -> None:
        self.run = run
        self.tenant_id = tenant_id
        self.actor = actor
        self.idempotency_key = idempotency_key
        self._answers = list(answers)

    def ask(self, question: str, options: Sequence[str] | None = None) -> str:
        choices = [str(option) for option in options] if options else None
        return str(self._answer_to(Asked("choice" if choices else "text", question, choices)))

    def confirm(self, question: str) -> bool:
        return bool(self._answer_to(Asked("confirm", question)))

    def ask_secret(self, prompt: str) -> str:
        """The answer is masked in all that the model reads and the console keeps."""
        return str(self._answer_to(Asked("secret", prompt)))

    def _answer_to(self, asked: Asked) -> Any:
        # An answer counts only for the words that the person read. If the question has changed, it is asked anew.
        for index, (question, answer) in enumerate(self._answers):
            if question == fingerprint(asked):
                del self._answers[index]
                return answer
        raise asked


def fingerprint(asked: Asked) -> str:
    return repr((asked.kind, asked.prompt, asked.options))
