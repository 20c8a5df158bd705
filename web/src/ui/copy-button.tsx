import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./button";
import { toast } from "./toast";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("The browser did not allow copying. Select the text and copy it by hand.", "danger");
    }
  }
  return <IconButton size="sm" icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}
