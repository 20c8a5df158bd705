import { ChevronRight } from "lucide-react";
import { Snippet } from "@/ui/code";

export const EXAMPLE = `# Orders
Where is order 1042? | tools: find_order
Can I return a gift? | contains: 30 days
# Out of scope
Write me a poem | not_contains: roses`;

const OPTIONS = {
  "tools: a, b": "A passing answer calls at least one of these",
  "contains: x, y": "The answer has each of these, as text or a regex",
  "not_contains: x": "The answer has none of these",
  "key: k": "A stable key, so that results line up after an edit",
  "group: g": "A group other than the heading’s",
  "notes: …": "What a good answer does, for the judge",
};

const DOCUMENT = `groups:
  - key: refunds
    scenarios:
      - key: refund_after_asking
        prompt: I want my money back.
        follow_ups: [It was order 1042.]
        approvals: {refund: true}
        stubs: {refund: {refunded: true}}
        expect: {tools: [refund]}`;

export function SuiteFormat() {
  return (
    <details className="group text-sm">
      <summary className="flex w-fit list-none items-center gap-1 rounded font-medium text-soft hover:text-ink">
        <ChevronRight className="group-open:rotate-90" />
        How to write them
      </summary>
      <div className="mt-2 space-y-3 rounded-lg border p-3 text-soft">
        <p>
          One message a line. A <code># Heading</code> starts a group, which can be run on its own. Each option follows
          a <code>|</code> with a space on both sides:
        </p>
        <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1">
          {Object.entries(OPTIONS).map(([option, meaning]) => (
            <div key={option} className="contents">
              <dt className="font-mono text-ink">{option}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
        <p>
          JSON, a CSV and cells from a spreadsheet with a <code>prompt</code> column work too. For several turns,
          scripted approvals or what a tool returns, write YAML:
        </p>
        <Snippet code={DOCUMENT} label="Copy the YAML example" />
      </div>
    </details>
  );
}
