import { parseJson } from "@/lib/json";
import { isRecord } from "./shapes";

export type Segment =
  | { kind: "prose"; text: string }
  | { kind: "blocks"; blocks: unknown; unfinished?: boolean }
  | { kind: "values"; values: Record<string, unknown> }
  | { kind: "broken"; text: string };

const OPENING = /^\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const HALF_AN_OPENING = /(?:^|\n) *`{1,3}u?$/i;
const STRUCTURE = /"(?:[^"\\]|\\.)*"?|[[\]{}]/gs;

function parsed(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** The objects that have arrived whole, of the list of blocks in JSON that is still being written. */
function arrivedIn(json: string): unknown[] {
  const list = /^\s*(?:\{\s*"(?:ui|blocks)"\s*:\s*)?\[/.exec(json);
  if (!list) return [];
  const [items, rest] = [[] as unknown[], json.slice(list[0].length)];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of rest.matchAll(STRUCTURE)) {
    if (token[0] === '"') continue;
    if (token === "{" || token === "[") start = depth++ ? start : index;
    else if (--depth < 0) break;
    else if (!depth) items.push(parsed(rest.slice(start, index + 1)));
  }
  return items.filter(isRecord);
}

function fenced(body: string, arriving: boolean): Segment {
  const value = parsed(body);
  if (value !== undefined)
    return { kind: "blocks", blocks: isRecord(value) ? (value.blocks ?? value.ui ?? value) : value };
  return arriving ? { kind: "blocks", blocks: arrivedIn(body), unfinished: true } : { kind: "broken", text: body };
}

/** A reply that is one JSON object. */
function wholeReply(text: string, streaming: boolean): Segment[] | null {
  if (!/^\s*\{\s*(?:"|$)/.test(text)) return null;
  const value = parsed(text);
  if (!isRecord(value)) {
    return streaming && !text.includes("\n\n") ? [{ kind: "blocks", blocks: arrivedIn(text), unfinished: true }] : null;
  }
  const { ui, ...values } = value;
  if (!Array.isArray(ui)) return [{ kind: "values", values: value }];
  const beside: Segment[] = Object.keys(values).length ? [{ kind: "values", values }] : [];
  return [{ kind: "blocks", blocks: ui }, ...beside];
}

/** A model's reply, cut into its prose and its UI. A `ui` fence inside another fence is only code. */
export function segmentsOf(reply: string, streaming: boolean): Segment[] {
  const text = reply.replace(/^\uFEFF/, "");
  const whole = wholeReply(text, streaming);
  if (whole) return whole;
  const segments: Segment[] = [];
  const lines: string[] = [];
  let fence: { mark: string; isUi: boolean } | null = null;
  const take = () => lines.splice(0).join("\n");
  const addProse = (prose: string) => prose.trim() && segments.push({ kind: "prose", text: prose });

  for (const line of text.split(/\r?\n/)) {
    if (!fence) {
      const [opening, mark, language] = OPENING.exec(line) ?? [];
      fence = mark ? { mark, isUi: language?.toLowerCase() === "ui" } : null;
      if (fence?.isUi) addProse(take());
      lines.push(fence?.isUi ? line.slice(opening?.length) : line);
    } else if (fence.isUi && line.trimEnd().endsWith(fence.mark)) {
      lines.push(line.slice(0, line.lastIndexOf(fence.mark)).replace(/^[\s`~]+$/, ""));
      segments.push(fenced(take().trim(), false));
      fence = null;
    } else {
      lines.push(line);
      if (!fence.isUi && line.trim().startsWith(fence.mark) && /^[\s`~]+$/.test(line)) fence = null;
    }
  }
  if (fence?.isUi)
    segments.push(
      fenced(
        take()
          .trim()
          .replace(/`{1,2}$/, ""),
        streaming,
      ),
    );
  else addProse(streaming ? take().replace(HALF_AN_OPENING, "") : take());
  return segments;
}
