import clsx from "clsx";
import { clamp } from "@/lib/collections";
import { formatPercent } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { CopyButton } from "@/ui/copy-button";
import { Fold } from "@/ui/fold";
import { Markdown } from "@/ui/markdown";
import { Frame, placed, useFirst } from "./frame";
import { Picture } from "./image";
import type { Shape } from "./shapes";

const FOLD = { characters: 4000, lines: 60 };
const CALLOUT_TITLES = { neutral: "Note", accent: "Note", success: "Done", warning: "Warning", danger: "Problem" };

function Body({ text }: { text: string }) {
  return (
    <Fold text={text} size={FOLD}>
      {(shown) => <Markdown text={shown} />}
    </Fold>
  );
}

export function CardBlock({ title, body, imageUrl, footer }: Shape<"card">) {
  return (
    <Frame>
      <div className="flex flex-wrap gap-x-4 gap-y-2.5 p-3.5">
        {imageUrl && <Picture url={imageUrl} alt={title} small />}
        <div className="min-w-0 flex-1 basis-56 space-y-1 text-soft empty:hidden">
          {title && (
            <p dir="auto" className="text-lg font-semibold text-ink">
              {title}
            </p>
          )}
          {body && <Body text={body} />}
        </div>
      </div>
      {footer && <p className="rounded-b-lg border-t bg-sunken px-3.5 py-1.5 text-sm text-muted">{footer}</p>}
    </Frame>
  );
}

export function Stats({ items }: Shape<"stats">) {
  const [shown, more] = useFirst(items, 24);
  return (
    <div>
      <dl
        className={clsx("grid grid-cols-[repeat(auto-fit,minmax(8rem,1fr))] gap-2.5", items.length === 1 && "max-w-64")}
      >
        {placed(shown).map(([{ label, value, delta, tone }, place]) => (
          <div key={place} className="min-w-0 rounded-lg border bg-surface px-3.5 py-2.5 shadow-control wrap-anywhere">
            <dt className="text-sm text-muted">{label}</dt>
            <dd className="mt-0.5 flex flex-wrap items-center gap-x-2 gap-y-0.5">
              <span
                className={clsx("font-semibold tabular-nums", value.length > 24 ? "text-lg" : "text-xl tracking-tight")}
              >
                {value}
              </span>
              {delta && (
                <Badge tone={tone} title={delta}>
                  {delta}
                </Badge>
              )}
            </dd>
          </div>
        ))}
      </dl>
      {more}
    </div>
  );
}

export function ListBlock({ title, items, ordered }: Shape<"list">) {
  const [shown, more] = useFirst(items, 50);
  const List = ordered ? "ol" : "ul";
  return (
    <Frame title={title}>
      <List className={clsx("space-y-1.5 px-3.5 pb-3", title ? "pt-1" : "pt-3")}>
        {placed(shown).map(([item, place]) => (
          <li key={place} className="flex gap-2.5">
            <span
              aria-hidden
              className={clsx(
                "shrink-0 rounded-full",
                ordered
                  ? "h-5 min-w-5 bg-accent-wash px-1 text-center text-xs leading-5 font-medium text-accent tabular-nums"
                  : "mt-2 ml-0.5 size-1.25 bg-series-rest",
              )}
            >
              {ordered && place + 1}
            </span>
            <span dir="auto" className="min-w-0 whitespace-pre-wrap">
              {item}
            </span>
          </li>
        ))}
      </List>
      {more}
    </Frame>
  );
}

export function ProgressBlock({ label, value }: Shape<"progress">) {
  const filled = clamp(value, 0, 100);
  return (
    <Frame>
      <div className="space-y-2 px-3.5 pt-2.5 pb-3.5">
        <p className="flex justify-between gap-3">
          <span className="min-w-0 font-medium">{label}</span>
          <span className="max-w-1/2 shrink-0 text-muted tabular-nums">{formatPercent(value)}</span>
        </p>
        <div
          role="progressbar"
          aria-label={label.trim() || "Progress"}
          aria-valuenow={filled}
          className="h-1.5 overflow-hidden rounded-full bg-pressed"
        >
          <div
            className={clsx("h-full rounded-full", filled === 100 ? "bg-success" : "bg-accent-solid")}
            style={{ width: `${filled}%` }}
          />
        </div>
      </div>
    </Frame>
  );
}

export function CalloutBlock({ tone, title, body }: Shape<"callout">) {
  return (
    <Callout tone={tone} title={title || CALLOUT_TITLES[tone]}>
      {body && <Body text={body} />}
    </Callout>
  );
}

export function CodeBlock({ language, code }: Shape<"code">) {
  return (
    <div className="overflow-hidden rounded-lg border bg-sunken">
      <div className="flex h-8 items-center justify-between gap-2 border-b pr-1.5 pl-3.5">
        <span className="truncate text-sm text-muted">{language || "Code"}</span>
        <CopyButton text={code} label="Copy the code" />
      </div>
      <div className="px-3.5 py-2.5">
        <Fold text={code} size={FOLD}>
          {(shown) => <pre className="whitespace-pre-wrap font-mono text-sm leading-5 wrap-anywhere">{shown}</pre>}
        </Fold>
      </div>
    </div>
  );
}
