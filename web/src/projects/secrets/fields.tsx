import { ClipboardPaste, Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { type Draft, newDraft, useVerdicts, withGiven } from "./drafts";
import { SecretField } from "./field";
import { PasteDotenv } from "./paste";

type Props = { drafts: Draft[]; onChange: (drafts: Draft[]) => void };

/** Variables to fill in, each with what saving it would refuse or warn of. */
export function SecretFields({ drafts, onChange }: Props) {
  const verdicts = useVerdicts(drafts);
  const [isPasting, setPasting] = useState(false);
  const [leftOut, setLeftOut] = useState<string[]>([]);
  return (
    <div className="space-y-2">
      {drafts.length > 0 && (
        <ul aria-label="Variables to set" className="divide-y">
          {drafts.map((draft) => (
            <SecretField
              key={draft.key}
              draft={draft}
              verdict={verdicts.get(draft.name.trim())}
              onChange={(change) => onChange(drafts.map((each) => (each === draft ? { ...draft, ...change } : each)))}
              onRemove={() => onChange(drafts.filter((each) => each !== draft))}
            />
          ))}
        </ul>
      )}
      {leftOut.length > 0 && (
        <Callout tone="warning" title="Left out of what you pasted">
          {leftOut.map((reason) => (
            <p key={reason} className="text-sm">
              {reason}
            </p>
          ))}
        </Callout>
      )}
      <div className="flex flex-wrap gap-2">
        <Button icon={Plus} onClick={() => onChange([...drafts, newDraft()])}>
          Add a variable
        </Button>
        <Button icon={ClipboardPaste} onClick={() => setPasting(true)}>
          Paste a .env
        </Button>
      </div>
      {isPasting && (
        <PasteDotenv
          onClose={() => setPasting(false)}
          onRead={(read) => {
            onChange(withGiven(drafts, read.secrets));
            setLeftOut([...new Set(read.left_out)]);
            setPasting(false);
          }}
        />
      )}
    </div>
  );
}
