// biome-ignore-all lint/suspicious/noArrayIndexKey: the server knows a stub or a turn by its place
import { plural } from "@/lib/format";
import { readable } from "@/lib/json";
import { Checkbox } from "@/ui/field";
import type { Draft } from "./queries";

const LEGEND = "text-sm font-medium text-soft";
const inOneLine = (value: unknown) => readable(value).text.slice(0, 400).replace(/\s+/g, " ");

/** What the scenario takes over from the turn besides its prompt. */
export function Carried({ scenario: { history, stubs, answers, approvals } }: Pick<Draft, "scenario">) {
  const scripted = [
    ...Object.entries(approvals).map(([tool, approved]) => `${approved ? "approves" : "declines"} ${tool}`),
    ...answers.map((answer) => `answers “${answer.slice(0, 100)}”`),
  ];
  return (
    <>
      {history.length > 0 && (
        <details>
          <summary className={`${LEGEND} w-fit cursor-pointer rounded`}>
            {plural(history.length, "earlier message")}, sent before the prompt
          </summary>
          <ol className="mt-1 space-y-1 border-l-2 pl-3 text-sm text-muted">
            {history.map(({ role, content }, place) => (
              <li key={place} dir="auto" className="line-clamp-2 wrap-anywhere">
                <span className="font-medium text-soft">{role === "user" ? "User" : "Assistant"}: </span>
                {content.slice(0, 400)}
              </li>
            ))}
          </ol>
        </details>
      )}
      {stubs.length > 0 && (
        <fieldset className="min-w-0 space-y-1">
          <legend className={LEGEND}>Stubs, which answer in place of the tools</legend>
          <div className="max-h-44 divide-y overflow-y-auto rounded-md border">
            {stubs.map((stub, place) => (
              // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox is an input
              <label key={place} className="flex items-center gap-2.5 px-2.5 py-1.5 font-mono text-sm">
                <Checkbox name="stub" value={place} defaultChecked />
                <span className="min-w-0">
                  <span className="block truncate">
                    {stub.tool} <span className="text-muted">{inOneLine(stub.arguments)}</span>
                  </span>
                  <span className={`block truncate ${stub.error ? "text-danger" : "text-muted"}`}>
                    → {inOneLine(stub.error ?? stub.result)}
                  </span>
                </span>
              </label>
            ))}
          </div>
          {stubs.some((stub) => stub.error) && (
            <p className="text-sm text-muted">
              A tool that failed really runs if it is read-only, live or in a sandbox. Otherwise the same call fails
              again.
            </p>
          )}
        </fieldset>
      )}
      {scripted.length > 0 && (
        <p className="text-sm text-muted wrap-anywhere">As the person did, the scenario {scripted.join(", ")}.</p>
      )}
    </>
  );
}
