import clsx from "clsx";
import { Lock } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Checkbox } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import { Switch } from "@/ui/switch";
import { TracesLink } from "../figures";
import type { Roster } from "../queries";
import { tracesSince } from "../window";
import { type ToolChoice, toggled } from "./choice";

const MOST_NAMES = 3;

export type RosterTool = Schemas["RosterTool"];

/** What every row of the picker shares. */
export type Picking = {
  roster: Roster;
  value: ToolChoice;
  onChange: (value: ToolChoice) => void;
  toolsLocked: boolean;
};

type OptionProps = {
  name: string;
  code?: boolean;
  beside?: ReactNode;
  description: ReactNode;
  checked: boolean;
  disabled: boolean;
  onToggle: (on: boolean) => void;
  children?: ReactNode;
};

export function Option({ name, code, beside, description, checked, disabled, onToggle, children }: OptionProps) {
  const id = useId();
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 px-4 py-2.5">
      <div className="flex min-w-0 flex-1 basis-64 items-start gap-2.5">
        <span className={clsx("mt-0.75", disabled && "opacity-60")}>
          <Checkbox
            id={id}
            checked={checked}
            disabled={disabled}
            onChange={(event) => onToggle(event.target.checked)}
          />
        </span>
        <div className="min-w-0">
          <div className="flex flex-wrap items-center gap-x-2">
            <label htmlFor={id} className={clsx("font-medium wrap-anywhere", code && "font-mono text-sm leading-5")}>
              {name}
            </label>
            {beside}
          </div>
          {description && <p className="line-clamp-2 text-sm text-muted wrap-anywhere">{description}</p>}
        </div>
      </div>
      <div className="flex items-center gap-4 pl-6 text-sm text-muted empty:hidden">{children}</div>
    </div>
  );
}

type Props = { picking: Picking; tool: RosterTool; enabled: boolean; onToggle: (on: boolean) => void };

export function ToolOption({ picking, tool, enabled, onToggle }: Props) {
  const isCapability = tool.kind === "capability";
  const names = tool.approval_names;
  const beside = isCapability ? (
    <code title={names.join(", ")} className="text-xs text-muted">
      {names.slice(0, MOST_NAMES).join(", ")}
      {names.length > MOST_NAMES && ` and ${names.length - MOST_NAMES} more`}
    </code>
  ) : (
    tool.read_only && <Badge>Read-only</Badge>
  );
  return (
    <Option
      name={tool.name}
      code={!isCapability}
      beside={beside}
      description={tool.description && <ServerMessage text={tool.description} />}
      checked={enabled}
      disabled={picking.toolsLocked}
      onToggle={onToggle}
    >
      <Usage roster={picking.roster} tool={tool} />
      {enabled && <Approval picking={picking} tool={tool} />}
    </Option>
  );
}

function Usage({ roster, tool }: { roster: Roster; tool: RosterTool }) {
  if (!tool.traced_as) return null;
  const traces = tracesSince(roster.since, { tool: tool.traced_as, agent: roster.trace_agent ?? undefined });
  return (
    <span className="tabular-nums" title={`In the last ${roster.window_hours / 24} days`}>
      <TracesLink search={traces}>{plural(tool.calls, "call")}</TracesLink>
      {tool.failed_as && (
        <>
          {" · "}
          <TracesLink failed search={{ ...traces, tool: tool.failed_as }}>
            {formatCount(tool.errors)} failed
          </TracesLink>
        </>
      )}
      {tool.avg_duration_ms !== null && ` · ${formatDuration(tool.avg_duration_ms)}`}
    </span>
  );
}

function Approval({ picking: { value, onChange }, tool }: { picking: Picking; tool: RosterTool }) {
  const id = useId();
  const listed = tool.approval_names.filter((name) => value.approval_required_tools.includes(name));
  const whole = tool.approval_locked || listed.length === tool.approval_names.length;
  const hint = tool.approval_locked ? "Its code asks for approval, which cannot be lifted here" : undefined;
  return (
    <label htmlFor={id} title={hint} className="flex items-center gap-1.5">
      {tool.approval_locked && <Lock className="size-3" />}
      Approval{!whole && listed.length > 0 && ` (only ${listed.join(", ")})`}
      <Switch
        id={id}
        aria-label={`Approval for ${tool.name}`}
        checked={whole}
        disabled={tool.approval_locked}
        onChange={(event) =>
          onChange({
            ...value,
            approval_required_tools: toggled(value.approval_required_tools, tool.approval_names, event.target.checked),
          })
        }
      />
    </label>
  );
}
