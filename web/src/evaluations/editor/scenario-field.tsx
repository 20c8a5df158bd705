import clsx from "clsx";
import { CircleAlert, CircleCheck, Undo2 } from "lucide-react";
import { type ReactNode, useId, useRef, useState } from "react";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { CheckField, CONTROL } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import { useFileLoader } from "./file-loader";
import type { Preview } from "./queries";
import { EXAMPLE, SuiteFormat } from "./suite-format";

type Props = {
  text: string;
  onChange: (text: string) => void;
  preview: Preview | undefined;
  error: Error | null;
  /** What it means to leave the field blank. */
  blank: string;
  children?: ReactNode;
};

/** A suite as text, with what the server reads in it, or the line that it cannot read. */
export function ScenarioField({ text, onChange, preview, error, blank, children }: Props) {
  const id = useId();
  const area = useRef<HTMLTextAreaElement>(null);

  const [replaced, setReplaced] = useState<{ before: string; content: string } | null>(null);
  const line = Number(error?.message.match(/\bline (\d+)/i)?.[1]);

  const file = useFileLoader({
    noun: "Suite",
    accept: ".txt,.md,.csv,.tsv,.json,.yml,.yaml,text/*",
    mostMiB: 2,
    onText(content) {
      onChange(content);
      setReplaced(text.trim() ? { before: text, content } : null);
    },
  });

  return (
    <div className="space-y-1.5">
      <div className="flex items-end gap-1">
        <label htmlFor={id} className="flex-1 text-sm font-medium text-soft">
          Scenarios
        </label>
        {replaced?.content === text && (
          <Button size="sm" variant="ghost" icon={Undo2} onClick={() => onChange(replaced.before)}>
            Back to my text
          </Button>
        )}
        {file.button}
      </div>
      <textarea
        ref={area}
        id={id}
        aria-describedby={`${id}-read`}
        aria-invalid={Boolean(error)}
        spellCheck={false}
        wrap="off"
        placeholder={EXAMPLE}
        value={text}
        onChange={(event) => onChange(event.target.value)}
        onDrop={file.onDrop}
        className={clsx(
          CONTROL,
          "field-sizing-content block max-h-[45vh] min-h-36 resize-y px-2.5 py-1.5 font-mono text-sm aria-invalid:border-danger",
        )}
      />
      <p id={`${id}-read`} role="status" className="flex min-h-4.5 gap-1.5 text-sm text-muted wrap-anywhere">
        {error ? (
          <>
            <CircleAlert className="mt-0.5 text-danger" />
            <span className="text-danger">
              <ServerMessage text={error.message} />{" "}
              {line > 0 && (
                <button type="button" className="link" onClick={() => area.current && selectLine(area.current, line)}>
                  Go to line {line}
                </button>
              )}
            </span>
          </>
        ) : text.trim() ? (
          preview && preview.keys.length > 0 && <Count preview={preview} />
        ) : (
          blank
        )}
      </p>
      {children}
      <SuiteFormat />
    </div>
  );
}

function Count({ preview: { keys, groups, with_expectations } }: { preview: Preview }) {
  return (
    <>
      <CircleCheck className="mt-0.5 text-success" />
      <span className="text-soft">
        {plural(keys.length, "scenario")}
        {groups.length > 0 && ` in ${plural(groups.length, "group")}`}
        {`, ${with_expectations ? formatCount(with_expectations) : "none"} with expectations`}
      </span>
    </>
  );
}

function selectLine(area: HTMLTextAreaElement, number: number) {
  const lines = area.value.split("\n", number);
  const end = lines.join("\n").length;
  area.focus();
  area.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
  area.scrollTo(0, lines.length * Number.parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2);
}

type ProductionProps = { count: number | undefined; checked: boolean; onChange: (checked: boolean) => void };

export function ProductionOnly({ count, checked, onChange }: ProductionProps) {
  if (!count) return null;
  return (
    <CheckField checked={checked} onChange={(event) => onChange(event.target.checked)}>
      Include {plural(count, "scenario")} marked as production only
    </CheckField>
  );
}
