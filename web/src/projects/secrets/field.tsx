import clsx from "clsx";
import { CircleAlert, TriangleAlert, X } from "lucide-react";
import type { ClipboardEvent } from "react";
import { useCan } from "@/api/console";
import { Badge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { CheckField, CONTROL } from "@/ui/field";
import { SECRET } from "@/ui/secret";
import type { Draft, Verdict } from "./drafts";

type Props = { draft: Draft; verdict?: Verdict; onChange: (change: Partial<Draft>) => void; onRemove?: () => void };

export function SecretField({ draft, verdict, onChange, onRemove }: Props) {
  const mayLend = useCan("manage_credentials");
  const name = draft.name || "the new variable";
  const lines = draft.value.split("\n").length;

  // A one-line field would drop the line breaks of a private key.
  function keepLines(event: ClipboardEvent) {
    const value = event.clipboardData.getData("text").replaceAll("\r\n", "\n").trim();
    if (!value.includes("\n")) return;
    event.preventDefault();
    onChange({ value });
  }

  return (
    <li className="grid items-start gap-x-3 gap-y-1.5 py-2.5 sm:grid-cols-[2fr_3fr]">
      <div className="min-w-0">
        {draft.isNamed ? (
          <p className="flex flex-wrap items-center gap-x-2 sm:min-h-8">
            <span className="font-mono text-sm font-medium wrap-anywhere">{draft.name}</span>
            {draft.required && <Badge tone="warning">Required</Badge>}
          </p>
        ) : (
          <input
            // biome-ignore lint/a11y/noAutofocus: it appears when a person asks for it
            autoFocus
            aria-label="Name"
            placeholder="NAME"
            autoComplete="off"
            spellCheck={false}
            value={draft.name}
            onChange={(event) => onChange({ name: event.target.value, lent: false })}
            className={clsx(CONTROL, "h-8 px-2.5 font-mono text-sm")}
          />
        )}
        {draft.description && <p className="text-sm text-muted wrap-anywhere">{draft.description}</p>}
      </div>
      <div className="min-w-0 space-y-1.5">
        <div className="flex items-center gap-2.5">
          <input
            {...SECRET}
            // biome-ignore lint/a11y/noAutofocus: it appears when a person asks for it
            autoFocus={draft.takesFocus}
            type={draft.secret ? "password" : "text"}
            aria-label={`Value of ${name}`}
            placeholder={draft.lent ? "The organization's key" : "Value"}
            autoComplete="new-password"
            spellCheck={false}
            disabled={draft.lent}
            value={draft.lent ? "" : draft.value}
            onPaste={keepLines}
            onChange={(event) => onChange({ value: event.target.value })}
            className={clsx(CONTROL, "h-8 px-2.5 disabled:bg-sunken")}
          />
          <CheckField
            aria-label={`Keep ${name} secret`}
            checked={draft.secret || draft.lent}
            disabled={draft.lent}
            onChange={(event) => onChange({ secret: event.target.checked })}
          >
            Secret
          </CheckField>
          {onRemove && <IconButton icon={X} size="sm" label={`Leave out ${name}`} onClick={onRemove} />}
        </div>
        {lines > 1 && !draft.lent && <p className="text-sm text-muted">It has {lines} lines, which are kept.</p>}
        {mayLend && verdict?.organization_key && (
          <CheckField checked={draft.lent} onChange={(event) => onChange({ lent: event.target.checked })}>
            Use the organization's key. The repository's code can read it.
          </CheckField>
        )}
        {verdict && <Remarks verdict={verdict} />}
      </div>
    </li>
  );
}

function Remarks({ verdict: { refusal, warnings } }: { verdict: Verdict }) {
  const Icon = refusal ? CircleAlert : TriangleAlert;
  return (refusal ? [refusal] : warnings.map((warning) => warning.message)).map((remark) => (
    <p key={remark} role="alert" className={clsx("flex gap-1.5 text-sm", refusal ? "text-danger" : "text-warning")}>
      <Icon className="mt-0.5" />
      <span className="min-w-0 wrap-anywhere">{remark}</span>
    </p>
  ));
}
