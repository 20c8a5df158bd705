import { ExternalLink, FileText, ImageIcon } from "lucide-react";
import { useState } from "react";
import { mountUrl } from "@/api/mount";
import { buttonStyle } from "./button";

type Props = { kind: "image" | "file"; url: string | null | undefined; name?: string | null };

const STORED_FILE = /^api\/traces\/[^/?#]+\/files\/[\w-][\w.-]*$/;

/** Only `data:` images and the console's own files load by themselves. Anything remote is a link that names its host. */
export function Media({ kind, url, name }: Props) {
  const address = url ?? "";
  const label = name || (kind === "image" ? "Image" : "File");
  const Icon = kind === "image" ? ImageIcon : FileText;
  const own = STORED_FILE.test(address) ? mountUrl(address).href : null;
  const inline = address.startsWith("data:");
  const remote = /^https?:/i.test(address) ? URL.parse(address) : null;

  if (kind === "image" && (own || address.startsWith("data:image/")))
    return <Picture src={own ?? address} label={label} />;
  if (!own && !inline && !remote) {
    return (
      <span className="inline-flex items-center gap-1.5 text-sm text-muted wrap-anywhere">
        <Icon />
        {label} ({address.slice(0, 200) || "not recorded"})
      </span>
    );
  }
  return (
    <a
      href={own ?? address}
      target="_blank"
      rel="noreferrer"
      download={inline ? label : undefined}
      className={`${buttonStyle()} max-w-full`}
    >
      <Icon />
      <span className="truncate">{label}</span>
      {remote && <span className="truncate font-normal text-muted">on {remote.host}</span>}
      <ExternalLink className="text-muted" />
    </a>
  );
}

function Picture({ src, label }: { src: string; label: string }) {
  const [large, setLarge] = useState(false);
  return (
    <button
      type="button"
      aria-expanded={large}
      title={large ? "Shrink" : "Enlarge"}
      onClick={() => setLarge(!large)}
      className="block max-w-full rounded-md"
    >
      <img
        src={src}
        alt={label}
        decoding="async"
        className={`min-h-8 min-w-8 rounded-md border object-contain ${large ? "" : "max-h-56"}`}
      />
    </button>
  );
}
