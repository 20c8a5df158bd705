import {
  Bot,
  Box,
  Braces,
  CircleAlert,
  CircleDot,
  Clock,
  Coins,
  Cpu,
  Fingerprint,
  Globe,
  Inbox,
  type LucideIcon,
  MessageSquareText,
  MessagesSquare,
  Play,
  Star,
  Tag,
  ThumbsUp,
  User,
  Wrench,
  Zap,
} from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, plural } from "@/lib/format";
import type { Search } from "@/lib/search";
import type { TraceFilter } from "../queries";

type Editor =
  | { kind: "facet"; facet: keyof Schemas["Facets"] }
  | { kind: "choice"; choices: Record<string, string> }
  | { kind: "text" }
  | { kind: "number"; unit: string }
  | { kind: "pair"; name: string; example: string };

/** A `pair` field's key is a prefix, which the name that the user types completes: `attr.` and `gen_ai.system`. */
export type FilterField = Editor & { key: string; label: string; icon: LucideIcon; show?: (value: string) => string };

const ERROR_CLASSES: Record<Schemas["ErrorCount"]["type"], string> = {
  "429 rate limit": "429 rate limit",
  timeout: "timeout",
  "tool error": "tool error",
  "provider 5xx": "provider 5xx",
  other: "other",
};

const duration = {
  kind: "number",
  unit: "milliseconds",
  icon: Clock,
  show: (ms: string) => formatDuration(+ms),
} as const;
const tokens = { kind: "number", unit: "tokens", icon: Coins, show: (count: string) => formatCount(+count) } as const;
const showIds = (ids: string) => (ids.includes(",") ? plural(ids.split(",").length, "trace") : ids);

export const FIELDS: FilterField[] = [
  { key: "agent", label: "Agent", icon: Bot, kind: "facet", facet: "agents" },
  { key: "status", label: "Status", icon: CircleDot, kind: "choice", choices: { ok: "ok", error: "error" } },
  { key: "error_class", label: "Error type", icon: CircleAlert, kind: "choice", choices: ERROR_CLASSES },
  { key: "model", label: "Model", icon: Cpu, kind: "facet", facet: "models" },
  { key: "tool", label: "Tool", icon: Wrench, kind: "facet", facet: "tools" },
  { key: "failed_tool", label: "Failed tool", icon: Wrench, kind: "facet", facet: "tools" },
  { key: "with_tools", label: "Tool calls", icon: Wrench, kind: "choice", choices: { true: "at least one" } },
  { key: "action", label: "Action", icon: Zap, kind: "text" },
  { key: "service", label: "Service", icon: Box, kind: "facet", facet: "services" },
  { key: "environment", label: "Environment", icon: Globe, kind: "facet", facet: "environments" },
  { key: "release", label: "Release", icon: Tag, kind: "facet", facet: "releases" },
  {
    key: "source",
    label: "Source",
    icon: Inbox,
    kind: "facet",
    facet: "sources",
    show: (all) => all.replaceAll(",", ", "),
  },
  { key: "user", label: "User", icon: User, kind: "text" },
  { key: "conversation", label: "Conversation", icon: MessagesSquare, kind: "text" },
  { key: "attr.", label: "Attribute", icon: Braces, kind: "pair", name: "Key", example: "gen_ai.request.model" },
  { key: "feedback", label: "Thumb", icon: ThumbsUp, kind: "choice", choices: { 1: "up", 0: "down" } },
  { key: "noted", label: "Note", icon: MessageSquareText, kind: "choice", choices: { true: "has one" } },
  { key: "score.", label: "Score", icon: Star, kind: "pair", name: "Name", example: "helpfulness" },
  { key: "min_duration_ms", label: "Duration at least", ...duration },
  { key: "max_duration_ms", label: "Duration at most", ...duration },
  { key: "min_tokens", label: "Tokens at least", ...tokens },
  { key: "max_tokens", label: "Tokens at most", ...tokens },
  { key: "runs_only", label: "Kind", icon: Play, kind: "choice", choices: { true: "runs only" } },
  { key: "trace_id", label: "Trace id", icon: Fingerprint, kind: "text", show: showIds },
];

export type ActiveFilter = { field: FilterField; key: string; value: string; name: string; shown: string };

export function activeFilters(search: Search, fields = FIELDS): ActiveFilter[] {
  return Object.entries(search).flatMap(([key, value]) => {
    const field = fields.find((one) => (one.kind === "pair" ? key.startsWith(one.key) : key === one.key));
    if (!field || !value) return [];
    const name = field.kind === "pair" ? key.slice(field.key.length) : field.label;
    const shown = (field.kind === "choice" ? field.choices[value] : field.show?.(value)) ?? value;
    return [{ field, key, value, name, shown }];
  });
}

/** The URL's filters as the API takes them. They stay text: the server checks them, and its refusal is shown. */
export function toTraceFilter(search: Search): TraceFilter {
  const keys = ["q", "minutes", "since", "until", ...activeFilters(search).map(({ key }) => key)];
  const given = keys.filter((key) => search[key]?.trim());
  return Object.fromEntries(given.map((key) => [key, key === "trace_id" ? search[key]?.split(",") : search[key]]));
}
