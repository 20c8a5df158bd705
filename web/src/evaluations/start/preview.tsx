import clsx from "clsx";
import { inPlainWords } from "@/agents/edit/unsaved";
import { formatCount, formatRate, plural } from "@/lib/format";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";
import { Loading } from "@/ui/states";
import type { TermsEditor } from "../editor/terms";
import { formatMoney } from "../parts/format";
import { Tile } from "../parts/tile";
import type { Estimate, Estimating } from "./estimate";
import { ToolsInReplay } from "./tools";

type Props = TermsEditor & Estimating & { sampling: boolean };

/** What a run would do and cost, and why it would be refused. */
export function RunPreview({ estimate, error, outdated, sampling, ...editor }: Props) {
  if (error) return <Callout tone="danger" title={<ServerMessage text={inPlainWords(error).message} />} />;
  if (!estimate) return <Loading />;
  return (
    <div aria-busy={outdated} className="@container space-y-3">
      <div className="overflow-hidden rounded-lg border">
        <dl className={clsx("grid grid-cols-2 gap-px border-b bg-line @lg:grid-cols-3", outdated && "animate-shimmer")}>
          {figuresOf(estimate, sampling).map(([name, value, detail]) => (
            <Tile key={name} name={name} value={value} className="@max-lg:first:col-span-2">
              {detail}
            </Tile>
          ))}
        </dl>
        <p className="bg-sunken px-4 py-1.5 text-sm text-muted">{estimate.basis}</p>
      </div>
      {!sampling && !estimate.awaits_boot && <ToolsInReplay estimate={estimate} {...editor} />}
      {problemsOf(estimate).map((text) => (
        <Callout key={text} tone="danger" title={<ServerMessage text={text} />} />
      ))}
      {estimate.warnings.map((text) => (
        <Callout key={text} tone="warning" title={<ServerMessage text={text} />} />
      ))}
    </div>
  );
}

/** The server's sentence about blocked tools names fields of the API, where this has buttons. */
function problemsOf({ problems, tools }: Estimate): string[] {
  const blocked = tools.filter(({ handling }) => handling === "blocked").length;
  const choose = `Choose how replays treat ${blocked === 1 ? "the tool" : `the ${blocked} tools`} marked above.`;
  return problems.map((text) => (blocked && text.includes("live_tools") ? choose : text));
}

function totalOf({ estimated_cost, estimated_judge_cost }: Estimate): string {
  return estimated_cost === null ? "Unknown" : formatMoney(estimated_cost + (estimated_judge_cost ?? 0), true);
}

function figuresOf(estimate: Estimate, sampling: boolean): [name: string, value: string, detail: string][] {
  const { scenarios, models, trials, replays, estimated_judge_cost: judge } = estimate;
  const factors = [plural(scenarios, "scenario"), plural(models.length, "model"), trials > 1 && `${trials} trials`];
  return [
    ["Replays", formatCount(replays), sampling ? "It scores what is recorded" : factors.filter(Boolean).join(" × ")],
    ["Estimated cost", totalOf(estimate), judge ? `With ${formatMoney(judge, true)} for the judge` : ""],
    ["Spending cap", formatRate(estimate.max_cost), "The run stops there"],
  ];
}

/** The preview in a line. */
export function summaryOf(estimate: Estimate, sampling: boolean): string {
  const live = estimate.tools.filter(({ handling }) => handling === "live").length;
  const parts = [
    sampling ? "Scores recorded generations" : plural(estimate.replays, "replay"),
    estimate.estimated_cost === null ? "cost unknown" : totalOf(estimate),
    live > 0 && `${plural(live, "tool")} with real effects`,
  ];
  return parts.filter(Boolean).join(" · ");
}
