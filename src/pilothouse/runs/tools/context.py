"""What a tool knows of the run that calls it, and how it asks a person."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

LOST_ACTOR: Any = object()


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

    def __init__(self, kind: str, prompt: str, options: list[str] | None, memo: dict[str, Any] | None = None) -> None:
        self.kind, self.prompt, self.options, self.memo = kind, prompt, options, memo or {}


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
        call_id: str = "",
        idempotency_key: str = "",
        answers: Iterable[tuple[str, Any]] = (),
        clean: Callable[[str], str] = str,
    ) -> None:
        self.run = run
        self.tenant_id = tenant_id
        self.call_id = call_id
        self.idempotency_key = idempotency_key
        self._actor = actor
        self._answers = list(answers)
        self._clean = clean

    @staticmethod
    def current() -> "ToolContext":
        """For the tools of a pydantic-ai agent, whose own first parameter is taken."""
        return current_context.get()

    @property
    def actor(self) -> Any:
        if self._actor is LOST_ACTOR:
            raise LookupError(
                "The run went on after a pause or a restart, and its user could not be looked up again. "
                "Give Pilothouse(...) an actor_resolver."
            )
        return self._actor

    @property
    def unused_answers(self) -> list[tuple[str, Any]]:
        """For a tool that passes its call on to another process."""
        return self._answers[:]

    def ask(self, question: str, options: Sequence[str] | None = None) -> str:
        return str(self._answer_to("choice" if options else "text", question, options))

    def confirm(self, question: str) -> bool:
        return bool(self._answer_to("confirm", question))

    def ask_secret(self, prompt: str) -> str:
        """The answer is masked in all that the model reads and the console keeps."""
        return str(self._answer_to("secret", prompt))

    def _answer_to(self, kind: str, prompt: str, options: Sequence[str] | None = None) -> Any:
        choices = [str(option) for option in options] if options else None
        # An answer counts only for the words that the person read. If the question has changed, it is asked anew.
        wanted = self._clean(fingerprint(kind, str(prompt), choices))
        for index, (question, answer) in enumerate(self._answers):
            if self._clean(question) == wanted:
                del self._answers[index]
                return answer
        raise Asked(kind, str(prompt), choices)


current_context: ContextVar[ToolContext] = ContextVar("pilothouse_tool_context")


def fingerprint(kind: str, prompt: str, options: Sequence[str] | None) -> str:
    return "\n".join([kind, prompt, *(options or ())])
