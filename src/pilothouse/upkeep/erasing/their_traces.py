"""The traces that are an end user's, and those that quote them."""

from collections.abc import Collection, Iterator, Sequence

from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.vocabulary import KEYS
from pilothouse.traces.store.documents import spelled
from pilothouse.traces.store.interface import Search, Summary, TraceStore

_PAGE, _READ_AT_ONCE = 500, 100
_USER = ":user"
# The first is the user as each span is read. The others find an id in a resource, or beside a more trusted one.
_USER_KEYS = [_USER, *(key for key, (_, _, meaning, _) in KEYS.items() if meaning == "user")]
_SCORED = "eval.scored_trace_id"
# Anyone might say something shorter.
_DISTINCTIVE_WORDS = 6


class TheirTraces:
    def __init__(self, store: TraceStore, tenant_id: str, names: Collection[str]) -> None:
        self._store, self._tenant_id = store, tenant_id
        self.named: set[str] = set()
        # They name nobody, and are in a reported conversation that has no other user.
        self.unnamed: set[str] = set()
        self.shared_conversations: set[str] = set()
        self._questions: set[str] = set()
        self._sources = {label.source for label in store.labels(tenant_id)}
        conversations = set()
        for summary in (each for name in names for key in _USER_KEYS for each in self._with(key, name)):
            self._add(self.named, summary)
            if summary.conversation and summary.source == "app":
                conversations.add(summary.conversation)
        for conversation in conversations:
            self._add_rest_of(conversation)

    def judging(self, trace_ids: Collection[str], evaluation_run_ids: Collection[str]) -> set[str]:
        """The judge's calls about these traces, in these runs, or with one of the user's questions in them."""
        if "judge" not in self._sources:
            return set()
        links = [(_SCORED, id) for id in trace_ids] + [("eval.run_id", id) for id in evaluation_run_ids]
        linked = {each.trace_id for link in links for each in self._with(*link, sources=["judge"])}
        return linked | {each for each in self.quoting("judge") - linked if not self._scored_a_stranger(each)}

    def quoting(self, source: str) -> set[str]:
        questions = self._questions if source in self._sources else ()
        searches = (Search(text=f'"{each}"', sources=[source]) for each in questions)
        return {each.trace_id for search in searches for each in self._all(search)}

    def _scored_a_stranger(self, judge_trace_id: str) -> bool:
        """Someone else may have asked the same question, in a conversation that the user had no part in."""
        _, spans = self._store.read(self._tenant_id, judge_trace_id) or (None, [])
        ids = [str(span.attributes[_SCORED]) for span in spans if _SCORED in span.attributes]
        scored = self._all(Search(trace_ids=ids, sources=["app"])) if ids else ()
        return any(each.conversation not in self.shared_conversations for each in scored)

    def _add_rest_of(self, conversation: str) -> None:
        others = []
        for summary in self._all(Search(equal={"conversation": conversation}, sources=["app"])):
            if summary.trace_id in self.named:
                continue
            if summary.user:
                self.shared_conversations.add(conversation)
                return
            others.append(summary)
        for summary in others:
            self._add(self.unnamed, summary)

    def _add(self, ids: set[str], summary: Summary) -> None:
        ids.add(summary.trace_id)
        # A preview may end in the middle of a word.
        words = summary.question.text.replace('"', " ").split()[:-1] if summary.question else []
        if len(words) >= _DISTINCTIVE_WORDS and summary.source != "evaluation":
            self._questions.add(" ".join(words))

    def _with(self, key: str, value: str, sources: Sequence[str] = ()) -> Iterator[Summary]:
        """The index has only a short hash of each attribute, and a stranger's trace must not go for sharing one."""
        unsure = []
        for summary in self._all(Search(attributes=[(key, value)], sources=list(sources))):
            if key in _USER_KEYS and summary.user == value:
                yield summary
            else:
                unsure.append(summary.trace_id)
        for at in range(0, len(unsure), _READ_AT_ONCE):
            for summary, spans in self._store.read_many(self._tenant_id, unsure[at : at + _READ_AT_ONCE]):
                if any(value in _values_of(span, key) for span in spans):
                    yield summary

    def _all(self, search: Search) -> Iterator[Summary]:
        before = None
        while True:
            summaries, before = self._store.search(self._tenant_id, search, _PAGE, before)
            yield from summaries
            if before is None:
                return


def _values_of(span: Span, key: str) -> list[str]:
    given = (
        [span_meanings(span).get("user")] if key == _USER else [span.attributes.get(key), span.origin.resource.get(key)]
    )
    items = (item for each in given for item in (each if isinstance(each, list) else [each]))
    return [spelled(item) for item in items if item is not None]
