import { Diff } from "@/agents/detail/versions/diff";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import type { CatalogDiff } from "./queries";

const TONES = { added: "success", removed: "danger", changed: "accent", reordered: "neutral" } as const;

/** What saving would do to one catalog, removals first. */
export function Changes({ diff }: { diff: CatalogDiff }) {
  if (diff.outcome === "unchanged") return <Callout tone="neutral" title={`Nothing changes in ${diff.key}`} />;
  const more = diff.change_count - diff.changes.length;
  const counts = (["added", "changed", "removed"] as const)
    .filter((kind) => diff[kind])
    .map((kind) => `${formatCount(diff[kind])} ${kind}`);
  return (
    <section aria-label={`Changes to ${diff.key}`} className="space-y-3">
      <Callout
        tone={diff.removed ? "warning" : "accent"}
        title={diff.outcome === "created" ? `${diff.key} is a new catalog` : `${diff.key} will change`}
      >
        <p>{counts.length ? `Scenarios: ${counts.join(", ")}.` : "No scenario is added, changed or removed."}</p>
      </Callout>
      {diff.outcome === "updated" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <ul tabIndex={0} aria-label="Changed parts" className="max-h-[45vh] space-y-3 overflow-y-auto">
          {diff.changes.map(({ level, path, change, before, after }) => (
            <li key={JSON.stringify([change, path])} className="space-y-1">
              <p className="flex items-center gap-2 text-sm">
                <Badge tone={TONES[change]}>{`${change[0]?.toUpperCase()}${change.slice(1)} ${level}`}</Badge>
                <span className="truncate font-mono text-soft">{path.join(" / ") || diff.key}</span>
              </p>
              <Diff before={before?.trimEnd()} after={after?.trimEnd()} />
            </li>
          ))}
          {more > 0 && <li className="text-sm text-muted">And {formatCount(more)} more changes.</li>}
        </ul>
      )}
    </section>
  );
}
