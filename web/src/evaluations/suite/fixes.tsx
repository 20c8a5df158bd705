import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ArrowRight, CircleCheck, CircleHelp } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { Implement } from "@/fixing/implement";
import { formatCount, plural } from "@/lib/format";
import { type Search, useUrlState } from "@/lib/search";
import { detour } from "@/shell/detour";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Select } from "@/ui/field";
import { Card } from "@/ui/page";
import { PathLink } from "@/ui/path-link";
import { ServerMessage } from "@/ui/server-message";
import { Loaded } from "@/ui/states";
import { FAULT_MEANINGS } from "../parts/fault";
import { inWords } from "../parts/format";
import type { Evaluation } from "../queries";
import { CopyFixPrompt } from "./fix-prompt";
import { Part } from "./frame";
import { ToolChip } from "./marks";
import { NO_FILTERS } from "./matrix/sheet";
import { isUnderWay, pathOf, type Run, runQuery } from "./queries";
import { WayBack } from "./way-back";

type Item = Schemas["FixItem"];

const MOST_KEYS = 6;
const SERVER_STATES = {
  enabled: { tone: "success", words: "enabled for this agent" },
  available: { tone: "warning", words: "available, not enabled" },
  unknown: { tone: "neutral", words: "not connected" },
} as const;

export function Fixes({ evaluation, run }: { evaluation: Evaluation; run: Run }) {
  const noun = evaluation.kind === "scenario" ? "scenario" : "sample";
  const [search, update] = useUrlState();
  const models = Object.keys(run.models);
  const model = models.find((label) => label === search.model);
  const query = useQuery(runQuery(pathOf(run), model));
  if (!run.landed_results) return null;

  const unscored = (model ? [model] : models).reduce((sum, label) => sum + (run.models[label]?.unscored ?? 0), 0);
  const filter = models.length > 1 && (
    <Select
      label="Fixes for"
      value={model ?? ""}
      onChange={(event) => update({ model: event.target.value || undefined })}
    >
      <option value="">All models</option>
      {models.map((label) => (
        <option key={label}>{label}</option>
      ))}
    </Select>
  );
  return (
    <Part id="fixes" title="What to fix" actions={filter}>
      <Loaded query={query}>
        {({ fix_items: items }) =>
          items.length ? (
            <div className="grid grid-cols-[repeat(auto-fill,minmax(min(26rem,100%),1fr))] gap-3">
              {items.map((item, index) => (
                <Fix
                  key={`${item.fault} ${item.quote}`}
                  item={item}
                  scope={scopeOf(item, noun, models)}
                  onLeave={() => detour.set(<WayBack evaluation={evaluation} run={run} item={item} />)}
                >
                  <CopyFixPrompt run={run} item={index} model={model} />
                  <Implement evaluation={evaluation} run={run} item={item} />
                </Fix>
              ))}
            </div>
          ) : (
            <Card padded>
              <p className="flex items-center gap-2 text-soft">
                {unscored ? <CircleHelp className="text-warning" /> : <CircleCheck className="text-success" />}
                No faults{model && ` on ${model}`}
                {isUnderWay(run) && " so far"}
                {unscored > 0 && `, but the judge left ${plural(unscored, "result")} unscored`}.
              </p>
            </Card>
          )
        }
      </Loaded>
    </Part>
  );
}

/** `3 scenarios · both models` */
function scopeOf({ scenario_keys, models }: Item, noun: string, compared: string[]): string {
  const every = compared.length === 2 ? "both models" : `all ${compared.length} models`;
  const which = models.length > 1 && models.length === compared.length ? every : models.join(", ");
  return `${plural(scenario_keys.length, noun)} · ${which}`;
}

type FixProps = { item: Item; scope: string; onLeave: () => void; children: ReactNode };

function Fix({ item, scope, onLeave, children }: FixProps) {
  const { fault, server, action } = item;
  const instruction = item.kind === "instruction" || !fault;
  const title = instruction ? "instruction change" : inWords(fault);
  return (
    <article aria-label={title} className="flex flex-col overflow-hidden rounded-lg border wrap-anywhere">
      <div className="flex-1 space-y-2 p-4">
        <div className="flex flex-wrap items-baseline gap-x-2.5">
          <h3 title={instruction ? undefined : FAULT_MEANINGS[fault]} className="font-semibold first-letter:uppercase">
            {title}
          </h3>
          <p className="text-sm text-muted">{scope}</p>
        </div>
        <p className="text-soft">
          <ServerMessage text={item.recommendation} />
        </p>
        {item.quote && (
          <blockquote className="whitespace-pre-wrap border-accent border-l-2 pl-2.5">{item.quote}</blockquote>
        )}
        {item.tools.length > 0 && (
          <div className="flex flex-wrap items-center gap-1.5 text-sm text-muted">
            <span className="first-letter:uppercase">{item.tools_label}</span>
            {item.tools.map(({ name, note }) => (
              <ToolChip key={name} name={name} note={note} title={note ?? undefined} />
            ))}
          </div>
        )}
        {server && (
          <p className="flex flex-wrap items-center gap-1.5 text-sm text-soft">
            served by {server.name}
            <Badge tone={SERVER_STATES[server.status].tone}>{SERVER_STATES[server.status].words}</Badge>
          </p>
        )}
        {item.note && (
          <p className="text-sm text-muted">
            <ServerMessage text={item.note} />
          </p>
        )}
        <Keys item={item} />
      </div>
      <div className="flex flex-wrap items-center gap-2 border-t bg-sunken px-4 py-2">
        {action && (
          <PathLink
            path={action.path}
            onClick={(event) => !(event.ctrlKey || event.metaKey || event.shiftKey) && onLeave()}
            title={action.hint ?? undefined}
            className={`${buttonStyle()} max-w-full`}
          >
            <span className="truncate">{action.label}</span>
            <ArrowRight />
          </PathLink>
        )}
        {children}
      </div>
    </article>
  );
}

function Keys({ item: { scenario_keys: keys, fault, kind } }: { item: Item }) {
  const [, update] = useUrlState();
  const more = `and ${formatCount(keys.length - MOST_KEYS)} more`;
  const showAll = () => {
    update({ ...NO_FILTERS, fault: fault ?? undefined });
    document.getElementById("scenarios")?.scrollIntoView();
  };
  return (
    <p className="flex flex-wrap gap-x-3 text-muted text-sm leading-6">
      {keys.slice(0, MOST_KEYS).map((key) => (
        <Link key={key} to="." search={(now: Search) => ({ ...now, scenario: key })} className="link font-mono">
          {key}
        </Link>
      ))}
      {keys.length > MOST_KEYS &&
        (kind === "fault" ? (
          <button type="button" className="link" onClick={showAll}>
            {more}
          </button>
        ) : (
          more
        ))}
    </p>
  );
}
