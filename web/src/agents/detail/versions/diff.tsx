// biome-ignore-all lint/suspicious/noArrayIndexKey: a piece's place is its identity
import clsx from "clsx";
import { type ReactNode, useMemo, useState } from "react";
import { plural } from "@/lib/format";
import { compare, type Stretch } from "./compare";

const CONTEXT = 2;
const LOOKS = {
  same: { Tag: "div", sign: "", block: "text-muted", word: "" },
  removed: { Tag: "del", sign: "−", block: "bg-danger-wash", word: "rounded-xs bg-danger/20" },
  added: { Tag: "ins", sign: "+", block: "bg-success-wash", word: "rounded-xs bg-success/20" },
} as const;

/** Any field as lines that a person can read: text as it is, and one line for each item or setting. */
function linesOf(value: unknown): string[] {
  if (value === null || value === undefined || value === "") return [];
  if (typeof value !== "object") return String(value).split(/\r?\n/);
  if (Array.isArray(value)) return value.flatMap(linesOfItem);
  return Object.entries(value).flatMap(([key, inner]) =>
    `${key}: ${typeof inner === "object" ? JSON.stringify(inner, null, 2) : inner}`.split("\n"),
  );
}

function linesOfItem(
  item: string | { name?: string; prompt?: string; expose_as_tool?: boolean; key?: string; tools?: string[] },
) {
  if (typeof item === "string") return [item];
  if (item.key) return [item.tools ? `${item.key}: ${item.tools.join(", ") || "no tools"}` : item.key];
  return [
    `${item.name}${item.expose_as_tool ? " (as a tool)" : ""}:`,
    ...linesOf(item.prompt).map((line) => `  ${line}`),
  ];
}

const wordsOf = (lines: string[]) => lines.join("\n").match(/[\p{L}\p{N}_]+ ?|./gsu) ?? [];

/** The text of one side of a change, with the words marked that the other side lacks. */
function marked(stretch: Stretch, removed: Stretch | undefined, added: Stretch | undefined): ReactNode {
  if (removed?.kind !== "removed" || added?.kind !== "added") return stretch.items.join("\n");
  return compare(wordsOf(removed.items), wordsOf(added.items))
    .filter(({ kind }) => kind === "same" || kind === stretch.kind)
    .map(({ kind, items }, place) => (
      <span key={place} className={LOOKS[kind].word}>
        {items.join("")}
      </span>
    ));
}

export function Diff({ before, after }: { before: unknown; after: unknown }) {
  const blocks = useMemo(
    () =>
      compare(linesOf(before), linesOf(after)).map((stretch, place, all) => {
        if (stretch.kind === "same") {
          return <Unchanged key={place} lines={stretch.items} first={place === 0} last={place === all.length - 1} />;
        }
        const start = stretch.kind === "removed" ? place : place - 1;
        return (
          <Block key={place} kind={stretch.kind}>
            {marked(stretch, all[start], all[start + 1])}
          </Block>
        );
      }),
    [before, after],
  );
  return <div className="overflow-hidden rounded-md border font-mono text-sm">{blocks}</div>;
}

function Block({ kind, children }: { kind: Stretch["kind"]; children: ReactNode }) {
  const { Tag, sign, block } = LOOKS[kind];
  return (
    <Tag className={clsx("flex py-0.5 pr-2 no-underline", block)}>
      <span aria-hidden className="w-6 shrink-0 select-none text-center text-soft">
        {sign}
      </span>
      <span className="min-w-0 whitespace-pre-wrap wrap-anywhere">
        {children}
        {"\n"}
      </span>
    </Tag>
  );
}

function Unchanged({ lines, first, last }: { lines: string[]; first: boolean; last: boolean }) {
  const [open, setOpen] = useState(false);
  const [start, end] = [first ? 0 : CONTEXT, lines.length - (last ? 0 : CONTEXT)];
  if (open || end - start < 3) return <Block kind="same">{lines.join("\n")}</Block>;
  return (
    <>
      {!first && <Block kind="same">{lines.slice(0, start).join("\n")}</Block>}
      <button
        type="button"
        onClick={() => setOpen(true)}
        className="block w-full bg-sunken py-1 pl-6 text-left font-sans text-accent hover:bg-hover"
      >
        Show {plural(end - start, "unchanged line")}
      </button>
      {!last && <Block kind="same">{lines.slice(end).join("\n")}</Block>}
    </>
  );
}
