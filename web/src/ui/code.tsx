import { type ReactNode, useMemo } from "react";
import { readable } from "@/lib/json";
import { CopyButton } from "./copy-button";
import { Fold } from "./fold";
import { SECRET } from "./secret";

const CODE = "whitespace-pre-wrap font-mono text-sm wrap-anywhere";
const FOLD = { characters: 1200, lines: 12 };
const JSON_TOKEN = /("(?:[^"\\]|\\.)*"?)(:)?|-?\d[\d.e+-]*|true|false|null/g;
const API_KEY = /\bph_[\w-]{16}/;
const MOST_HIGHLIGHTED = 20_000;
const MOST_RUN_TOGETHER = 260;

function highlight(json: string): ReactNode {
  if (json.length > MOST_HIGHLIGHTED) return json;
  const pieces: ReactNode[] = [];
  let end = 0;
  for (const { 0: token, 1: string, 2: colon, index } of json.matchAll(JSON_TOKEN)) {
    if (colon) continue;
    pieces.push(
      json.slice(end, index),
      <span key={index} className={string ? "text-ink" : "text-accent"}>
        {token}
      </span>,
    );
    end = index + token.length;
  }
  return <span className="text-muted">{[...pieces, json.slice(end)]}</span>;
}

function layOut(value: unknown) {
  const { text, isJson } = readable(value);
  return { text: isJson && text.length <= MOST_RUN_TOGETHER ? text.replace(/\n */g, " ") : text, isJson };
}

/** Any value from a trace: JSON is indented and highlighted, long text is folded, and all of it can be copied. */
export function Value({ value }: { value: unknown }) {
  const { text, isJson } = useMemo(() => layOut(value), [value]);
  return (
    <div className="group/value relative min-w-0 pr-6">
      <Fold text={text} size={FOLD}>
        {(shown) => <pre className={CODE}>{isJson ? highlight(shown) : shown}</pre>}
      </Fold>
      <span className="absolute -top-0.75 -right-1 opacity-0 focus-within:opacity-100 group-hover/value:opacity-100 pointer-coarse:opacity-100">
        <CopyButton text={text} />
      </span>
    </div>
  );
}

/** Code for the reader to copy and run. */
export function Snippet({ code, label = "Copy the snippet" }: { code: string; label?: string }) {
  return (
    <div className="flex w-full items-start gap-2 rounded-md border bg-sunken py-1.5 pr-1.5 pl-3 text-left text-ink">
      <pre {...(API_KEY.test(code) && SECRET)} className={`${CODE} min-w-0 flex-1 py-0.5 leading-5`}>
        {code}
      </pre>
      <CopyButton text={code} label={label} />
    </div>
  );
}

export function SnippetSteps({ steps }: { steps: { text: string; code: string }[] }) {
  return (
    <div className="space-y-4">
      {steps.map(({ text, code }) => (
        <div key={text} className="space-y-2">
          <p className="text-soft">{text}</p>
          <Snippet code={code} />
        </div>
      ))}
    </div>
  );
}
