// biome-ignore-all lint/suspicious/noArrayIndexKey: a line's place is its identity
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import { formatCount, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { type FileDiff, type Line, parseDiff } from "./diff";

const [FIRST_LINES, MORE_LINES, OPEN_LINES, FILES_AT_A_TIME] = [400, 2000, 2000, 300];
const MORE = "block w-full bg-sunken px-3 py-1.5 text-left font-sans text-sm font-medium text-accent hover:bg-hover";
const NUMBER = "w-10 shrink-0 select-none pr-2 text-right text-soft tabular-nums";
// What would not show, or would make the line read otherwise than it runs.
const UNSEEN = /([^\P{Cc}\t]|[\u200b\u202a-\u202e\u2066-\u2069\ufeff])/u;
const LOOKS = {
  same: { Tag: "span", sign: "", row: "", word: "" },
  removed: { Tag: "del", sign: "−", row: "bg-danger-wash", word: "rounded-xs bg-danger/20" },
  added: { Tag: "ins", sign: "+", row: "bg-success-wash", word: "rounded-xs bg-success/20" },
} as const;

/** A diff in git's format, file by file. Those past the first screens start folded. */
export function DiffView({ diff }: { diff: string }) {
  const files = useMemo(() => parseDiff(diff), [diff]);
  const [most, setMost] = useState(FILES_AT_A_TIME);
  if (!files.length) return <p className="text-muted">Nothing was changed.</p>;
  let linesAbove = 0;
  return (
    <div className="space-y-2">
      {files.slice(0, most).map((file) => {
        const startsOpen = linesAbove < OPEN_LINES;
        linesAbove += Math.min(file.lines.length, FIRST_LINES);
        return <FileView key={file.path} file={file} startsOpen={startsOpen} />;
      })}
      {files.length > most && (
        <button type="button" className={clsx(MORE, "rounded-md")} onClick={() => setMost(most + FILES_AT_A_TIME)}>
          Show more ({plural(files.length - most, "file")} left)
        </button>
      )}
    </div>
  );
}

export function Counts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="flex shrink-0 gap-1.5 font-mono text-xs tabular-nums">
      {additions > 0 && <span className="text-success">+{formatCount(additions)}</span>}
      {deletions > 0 && <span className="text-danger">−{formatCount(deletions)}</span>}
    </span>
  );
}

export function FileName({ path, status }: Pick<FileDiff, "path" | "status">) {
  return (
    <span className="flex min-w-0 flex-1 items-center gap-2">
      <span className="min-w-0 font-mono text-sm wrap-anywhere">{spelt(path)}</span>
      {status !== "modified" && <Badge>{status === "added" ? "New" : "Deleted"}</Badge>}
    </span>
  );
}

function FileView({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <div className="overflow-hidden rounded-md border">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-2 bg-sunken px-2 py-1.5 text-left -outline-offset-2 hover:bg-hover"
      >
        <ChevronRight className={clsx("text-muted transition-transform", open && "rotate-90")} />
        <FileName {...file} />
        <Counts {...file} />
      </button>
      {open && <Lines lines={file.lines} />}
    </div>
  );
}

function Lines({ lines }: { lines: Line[] }) {
  const [most, setMost] = useState(FIRST_LINES);
  return (
    <div className="border-t font-mono text-sm [tab-size:4]">
      {!lines.length && <Row line={{ kind: "note", text: "No lines to show" }} />}
      {lines.slice(0, most).map((line, place) => (
        <Row key={place} line={line} />
      ))}
      {lines.length > most && (
        <button type="button" className={MORE} onClick={() => setMost(most + MORE_LINES)}>
          Show more ({plural(lines.length - most, "line")} left)
        </button>
      )}
    </div>
  );
}

const Row = memo(({ line: { kind, text, before, after, changed } }: { line: Line }) => {
  if (kind === "hunk") return <div className="truncate bg-accent-wash px-3 py-0.5 text-xs text-soft">{text}</div>;
  if (kind === "note") return <div className="px-3 py-1 font-sans text-muted">{text}</div>;
  const { Tag, sign, row, word } = LOOKS[kind];
  const [start, end] = changed ?? [text.length, text.length];
  return (
    <div className={clsx("flex", row)}>
      <span aria-hidden className={clsx(NUMBER, "max-sm:hidden")}>
        {before}
      </span>
      <span aria-hidden className={NUMBER}>
        {after}
      </span>
      <span aria-hidden className="w-5 shrink-0 select-none text-center text-soft">
        {sign}
      </span>
      <Tag className="min-w-0 flex-1 whitespace-pre-wrap pr-2 no-underline wrap-anywhere">
        {spelt(text.slice(0, start))}
        {end > start && <span className={word}>{spelt(text.slice(start, end))}</span>}
        {spelt(text.slice(end))}
      </Tag>
    </div>
  );
});

function spelt(text: string): ReactNode {
  if (!UNSEEN.test(text)) return text;
  return text.split(UNSEEN).map((piece, place) =>
    place % 2 ? (
      <span key={place} className="mx-0.5 select-none rounded-xs bg-pressed px-0.5 text-xs text-soft">
        {piece === "\r" ? "CR" : `U+${piece.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`}
      </span>
    ) : (
      piece
    ),
  );
}
