import { Ban, Box, Eye, FlaskConical, Zap } from "lucide-react";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import type { Terms, TermsEditor } from "../editor/terms";
import type { Estimate } from "./estimate";

type Tool = Estimate["tools"][number];

const HANDLING = {
  blocked: { tone: "danger", icon: Ban, label: "Needs a choice" },
  live: { tone: "warning", icon: Zap, label: "Runs for real" },
  sandbox: { tone: "accent", icon: Box, label: "Runs in the sandbox" },
  stubbed: { tone: "neutral", icon: FlaskConical, label: "Stubbed" },
} as const;

const isContained = ({ server }: Tool) => /^(sandbox|browser):/.test(server ?? "");

const names = (tools: Tool[]) => tools.map(({ name }) => name);

/** A choice shows at once, ahead of the estimate that follows it. */
function chosenFor(tool: Tool, { live_tools, stubbed_tools }: Terms): Tool["handling"] {
  const { name, handling } = tool;
  if (live_tools.includes(name)) return isContained(tool) ? "sandbox" : "live";
  return stubbed_tools.includes(name) ? "stubbed" : handling;
}

/** Which tools a replay really runs. One that changes something runs only once a person has chosen that. */
export function ToolsInReplay({ estimate, terms, edit }: TermsEditor & { estimate: Estimate }) {
  const reading = estimate.tools.filter(({ handling }) => handling === "read_only");
  // By name, so that a row stays where it is when its handling changes.
  const changing = estimate.tools
    .filter(({ handling }) => handling !== "read_only")
    .map((tool) => ({ ...tool, handling: chosenFor(tool, terms) }))
    .toSorted((a, b) => a.name.localeCompare(b.name));
  const blocked = changing.filter(({ handling }) => handling === "blocked");

  // Kept for later runs, one in `live_tools` would also run outside the sandbox.
  const contained = names(estimate.tools.filter(isContained));

  function choose(chosen: string[], live: boolean) {
    const others = (list: string[]) => list.filter((name) => !chosen.includes(name));
    edit({
      live_tools: [...others(terms.live_tools), ...(live ? chosen.filter((name) => !contained.includes(name)) : [])],
      stubbed_tools: [...others(terms.stubbed_tools), ...(live ? [] : chosen)],
    });
  }

  return (
    <section aria-label="Tools in replays" className="space-y-1.5 text-sm">
      <div className="flex items-end justify-between gap-2">
        <h3 className="font-medium text-soft">Tools in replays</h3>
        {blocked.length > 1 && (
          <Button size="sm" onClick={() => choose(names(blocked), false)}>
            Stub all {blocked.length}
          </Button>
        )}
      </div>
      {estimate.direct && (
        <p className="text-muted">
          The checkout has its own agent of this slug, so replays run that one in the sandbox, with its instructions and
          its tools.
        </p>
      )}
      {estimate.target ? (
        <p className="text-muted wrap-anywhere">
          Replays go to <code className="text-ink">{estimate.target}</code>. Whatever tools it calls there really run:
          the console cannot stub them.
        </p>
      ) : (
        !estimate.tools.length &&
        !estimate.direct && <p className="text-muted">The agent has no tools, so a replay changes nothing.</p>
      )}
      {estimate.tools.length > 0 && (
        <ul className="divide-y rounded-lg border">
          {changing.map((tool) => (
            <ChangingTool
              key={tool.name}
              tool={tool}
              scenarios={estimate.scenarios}
              choose={(live) => choose([tool.name], live)}
            />
          ))}
          {reading.length > 0 && (
            <li className="flex flex-wrap items-center gap-x-2 gap-y-1 px-3 py-2">
              <Badge tone="success" icon={Eye}>
                Read only, so they run
              </Badge>
              <span className="font-mono text-soft wrap-anywhere">{names(reading).join(", ")}</span>
            </li>
          )}
        </ul>
      )}
    </section>
  );
}

function ChangingTool({ tool, scenarios, choose }: { tool: Tool; scenarios: number; choose: (live: boolean) => void }) {
  const { name, handling, server, stubbed_in } = tool;
  const { tone, icon, label } = HANDLING[handling as keyof typeof HANDLING];
  const everywhere = handling === "stubbed" && stubbed_in >= scenarios;
  const effect = {
    blocked: "It can change something.",
    live: "Each call changes real data.",
    sandbox: "Each call goes to the checkout’s code, on its own databases.",
    stubbed: 'It answers {"ok": true} without running.',
  }[handling as keyof typeof HANDLING];
  return (
    <li aria-label={name} className="flex flex-wrap items-center gap-x-2 gap-y-1.5 py-2 pr-2 pl-3">
      <div className="min-w-0 flex-1 basis-56 space-y-0.5">
        <p className="flex flex-wrap items-center gap-x-2">
          <span className="font-mono font-medium wrap-anywhere">{name}</span>
          {server && !isContained(tool) && <span className="text-muted">{server}</span>}
          <Badge tone={tone} icon={icon}>
            {label}
          </Badge>
        </p>
        <p className="text-muted">
          {everywhere ? "Every scenario has a stub for it." : effect}
          {!everywhere && stubbed_in > 0 && ` It has a stub of its own in ${plural(stubbed_in, "scenario")}.`}
        </p>
      </div>
      {!everywhere && (
        <div className="flex gap-1.5">
          <Button size="sm" aria-pressed={handling === "stubbed"} onClick={() => choose(false)}>
            Stub it
          </Button>
          <Button size="sm" aria-pressed={handling === "live" || handling === "sandbox"} onClick={() => choose(true)}>
            {isContained(tool) ? "Run it there" : "Run it for real"}
          </Button>
        </div>
      )}
    </li>
  );
}
