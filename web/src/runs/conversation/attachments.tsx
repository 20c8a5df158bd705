import { FileText, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { mountUrl } from "@/api/mount";
import { IconButton } from "@/ui/button";

const UNITS = ["B", "KB", "MB", "GB"];

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

type TileProps = { name: string; bytes: number; picture?: string; note?: string; onRemove?: () => void };

export function FileTile({ name, bytes, picture, note, onRemove }: TileProps) {
  return (
    <span className="flex h-12 max-w-60 items-center gap-2 rounded-lg border bg-surface p-1 pr-2">
      {picture ? (
        <img src={picture} alt="" loading="lazy" className="size-9.5 shrink-0 rounded-md border object-cover" />
      ) : (
        <span className="grid size-9.5 shrink-0 place-items-center rounded-md bg-hover text-muted">
          <FileText className="size-4" />
        </span>
      )}
      <span className="min-w-0 text-sm">
        <span title={name} className="block truncate font-medium">
          {name}
        </span>
        <span className="block truncate text-xs text-muted">
          {formatBytes(bytes)}
          {note && ` · ${note}`}
        </span>
      </span>
      {onRemove && <IconButton size="sm" icon={X} label={`Remove ${name}`} onClick={onRemove} />}
    </span>
  );
}

export function FileList({ children }: { children: ReactNode }) {
  return (
    <ul aria-label="Attachments" className="flex flex-wrap gap-1.5">
      {children}
    </ul>
  );
}

export function Attachments({ attachments }: { attachments: Schemas["Attachment"][] }) {
  return (
    <FileList>
      {attachments.map(({ id, filename, byte_size, kind, url }) => (
        <li key={id}>
          <a
            href={mountUrl(url).href}
            target="_blank"
            rel="noreferrer"
            className="block rounded-lg hover:brightness-97"
          >
            <FileTile
              name={filename}
              bytes={byte_size}
              picture={kind === "image" ? mountUrl(url).href : undefined}
              note={kind === "file" ? "only named to the model" : undefined}
            />
          </a>
        </li>
      ))}
    </FileList>
  );
}
