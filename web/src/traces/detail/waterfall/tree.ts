import type { Span } from "../../queries";

/** `open` is undefined for a span with no children. */
export type TreeRow = { span: Span; open: boolean | undefined };

/** Spans come in tree order, so a span's descendants are the deeper ones that follow it. */
export function visibleRows(spans: Span[], collapsed: ReadonlySet<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  let hiddenBelow = Number.POSITIVE_INFINITY;
  for (const [index, span] of spans.entries()) {
    if (span.nested > hiddenBelow) continue;
    const hasChildren = (spans[index + 1]?.nested ?? 0) > span.nested;
    const open = hasChildren ? !collapsed.has(span.span_id) : undefined;
    hiddenBelow = open === false ? span.nested : Number.POSITIVE_INFINITY;
    rows.push({ span, open });
  }
  return rows;
}

export function ancestorsOf(spans: Span[], spanId: string | undefined): Set<string> {
  const path: string[] = [];
  for (const span of spans) {
    path.length = span.nested;
    if (span.span_id === spanId) return new Set(path);
    path.push(span.span_id);
  }
  return new Set();
}
