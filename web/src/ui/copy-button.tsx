import { Check, Copy, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./button";
import { toast } from "./toast";

type Props = { text: string | (() => string); label?: string; icon?: LucideIcon };

export function CopyButton({ text, label = "Copy", icon = Copy }: Props) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : text());
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("The browser did not allow copying. Select the text and copy it by hand.", "danger");
    }
  }
  return <IconButton size="sm" icon={copied ? Check : icon} label={copied ? "Copied" : label} onClick={copy} />;
}

/** The start of a `thing`'s id, with a button that copies all of it. */
export function ShortId({ thing, id }: { thing: string; id: string }) {
  return (
    <span className="flex items-center gap-0.5 font-mono text-sm text-muted" title={id}>
      {id.slice(0, 8)}
      <CopyButton text={id} label={`Copy the ${thing} id`} />
    </span>
  );
}
