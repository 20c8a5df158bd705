import { useEffect, useEffectEvent, useState } from "react";
import { sum } from "@/lib/collections";
import { FileList, FileTile, formatBytes } from "../conversation/attachments";

// The server's limits, checked here too so that nobody waits for an upload that will be refused.
const MOST_FILES = 10;
const LARGEST_FILE = 20 * 1024 ** 2;
const LARGEST_TOTAL = 40 * 1024 ** 2;

function refusal(file: File, kept: File[]): string | undefined {
  if (file.size > LARGEST_FILE)
    return `it has ${formatBytes(file.size)}, and a file may have ${formatBytes(LARGEST_FILE)}`;
  if (kept.length >= MOST_FILES) return `a message takes ${MOST_FILES} files`;
  if (file.size + sum(kept, ({ size }) => size) > LARGEST_TOTAL)
    return `a message takes ${formatBytes(LARGEST_TOTAL)} in all`;
}

/** As many of the `added` files as fit, and what to say of the first that did not. */
export function withAdded(files: File[], added: File[]): { files: File[]; problem?: Error } {
  const kept = [...files];
  const refused: string[] = [];
  for (const file of added) {
    const reason = refusal(file, kept);
    if (reason) refused.push(`${file.name} was not attached: ${reason}.`);
    else kept.push(file);
  }
  const others = refused.length > 1 ? ` Nor were ${refused.length - 1} more.` : "";
  return { files: kept, problem: refused.length ? new Error(refused[0] + others) : undefined };
}

/** Takes files dropped anywhere on the page, and tells whether some are over it now. */
export function useDrop(onDrop: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
  });
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, handle, stop);
    return () => stop.abort();
  }, []);
  return over;
}

/** Files that are not stored yet. */
export function ChosenFiles({ files, onRemove }: { files: File[]; onRemove?: (index: number) => void }) {
  if (!files.length) return null;
  return (
    <FileList>
      {files.map((file, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two files may have one name
        <li key={index}>
          <ChosenFile file={file} onRemove={onRemove && (() => onRemove(index))} />
        </li>
      ))}
    </FileList>
  );
}

function ChosenFile({ file, onRemove }: { file: File; onRemove?: () => void }) {
  const [picture, setPicture] = useState<string>();
  useEffect(() => {
    const url = /^image\/(png|jpeg|gif|webp)$/.test(file.type) ? URL.createObjectURL(file) : undefined;
    setPicture(url);
    return () => void (url && URL.revokeObjectURL(url));
  }, [file]);
  return <FileTile name={file.name} bytes={file.size} picture={picture} onRemove={onRemove} />;
}
