"""A trace's spans as a tree, the same whatever order they came in and whichever are missing."""

from collections.abc import Iterator
from operator import attrgetter

from pilothouse.telemetry.facts import Facts

by_start = attrgetter("start_us", "end_us", "id")
by_end = attrgetter("end_us", "start_us", "id")


class Tree:
    """`spans` lists each span before its children, and siblings by start. There must be at least one."""

    __slots__ = ("depth", "parent", "root", "spans", "tops")

    def __init__(self, facts: list[Facts]) -> None:
        ordered = sorted(facts, key=by_start)
        children: dict[str | None, list[Facts]] = {span.id: [] for span in ordered}
        self.tops: list[Facts] = []
        for span in ordered:
            children.get(span.parent, self.tops).append(span)
        self.root = next((span for span in self.tops if span.is_root), None)
        self.spans: list[Facts] = []
        self.parent: dict[str, Facts] = {}
        self.depth: dict[str, int] = {}
        if self.root and len(self.tops) > 1:
            # Spans whose parent never came hang from the root.
            orphans = [span for span in self.tops if not span.is_root]
            children[self.root.id] = sorted(children[self.root.id] + orphans, key=by_start)
            self.tops = [span for span in self.tops if span.is_root]
        for top in self.tops:
            self._walk(top, children)
        if len(self.spans) < len(ordered):
            # Parents that form a loop are reached from no top.
            for span in ordered:
                if span.id not in self.depth:
                    self.tops.append(span)
                    self._walk(span, children)

    def _walk(self, top: Facts, children: dict[str | None, list[Facts]]) -> None:
        depth, stack = self.depth, [top]
        depth[top.id] = 0
        while stack:
            span = stack.pop()
            self.spans.append(span)
            for child in reversed(children[span.id]):
                if child.id not in depth:
                    depth[child.id], self.parent[child.id] = depth[span.id] + 1, span
                    stack.append(child)

    def ancestors(self, span: Facts) -> Iterator[Facts]:
        while parent := self.parent.get(span.id):
            yield parent
            span = parent

    def descendants(self, span: Facts) -> Iterator[Facts]:
        inside = False
        for other in self.spans:
            if inside and self.depth[other.id] <= self.depth[span.id]:
                return
            if inside:
                yield other
            inside = inside or other is span

    def is_orphan(self, span: Facts) -> bool:
        parent = self.parent.get(span.id)
        return not span.is_root and (parent is None or parent.id != span.parent)
