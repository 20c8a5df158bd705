import { Ban } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Checkbox, Field } from "@/ui/field";
import { FileName } from "./diff-view";
import type { PreviewedFile } from "./queries";

const AT_A_TIME = 400;

type Props = {
  files: PreviewedFile[];
  unlisted: number;
  isTicked: (file: PreviewedFile) => boolean;
  onTick: (files: PreviewedFile[], ticked: boolean) => void;
};

/** Every changed file: ticked if it is to go, and with the reason if it may not. */
export function FileList({ files, unlisted, isTicked, onTick }: Props) {
  const [most, setMost] = useState(AT_A_TIME);
  const offered = files.filter((file) => file.digest);
  const ticked = offered.filter(isTicked).length;
  const inOrder = [...offered, ...files.filter((file) => !file.digest)];
  return (
    <div className="overflow-hidden rounded-md border">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input */}
      <label className="flex cursor-pointer items-center gap-2 bg-sunken px-2.5 py-1.5 text-sm font-medium text-soft">
        <Checkbox
          aria-label="Every file that may be published"
          checked={ticked > 0 && ticked === offered.length}
          disabled={!offered.length}
          onChange={({ target }) => onTick(offered, target.checked)}
        />
        {formatCount(ticked)} of {plural(files.length + unlisted, "changed file")}
      </label>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and may hold nothing to focus */}
      <ul aria-label="Changed files" tabIndex={0} className="max-h-64 overflow-y-auto -outline-offset-2">
        {inOrder.slice(0, most).map((file) => (
          <li key={file.path} className="border-t">
            {file.digest ? (
              // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input
              <label className="flex cursor-pointer items-center gap-2 px-2.5 py-1.5 hover:bg-hover">
                <Checkbox
                  checked={isTicked(file)}
                  disabled={file.required}
                  onChange={({ target }) => onTick([file], target.checked)}
                />
                <FileName {...file} />
                {file.required && <span className="text-xs text-muted">Required</span>}
                {file.installed && <span className="text-xs text-muted">Install</span>}
              </label>
            ) : (
              <div className="flex gap-2 px-2.5 py-1.5 text-soft">
                <Ban className="mt-0.75 size-3.5 shrink-0 text-muted" />
                <div className="min-w-0">
                  <FileName {...file} />
                  <p className="text-sm text-muted">{file.refusal}</p>
                </div>
              </div>
            )}
          </li>
        ))}
        {files.length > most && (
          <li className="border-t p-1.5">
            <Button variant="ghost" onClick={() => setMost(most + AT_A_TIME)}>
              Show more ({formatCount(files.length - most)} left)
            </Button>
          </li>
        )}
        {unlisted > 0 && (
          <li className="border-t px-2.5 py-1.5 text-sm text-muted">And {plural(unlisted, "file")} not listed.</li>
        )}
      </ul>
    </div>
  );
}

export function PathFilter({ busy, onRead }: { busy: boolean; onRead: (patterns: string[]) => void }) {
  const [text, setText] = useState("");
  const read = () => onRead(text.split(",").flatMap((pattern) => pattern.trim() || []));
  const readOnEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    read();
  };
  return (
    <div className="grid grid-cols-[1fr_auto] items-end gap-2">
      <Field
        label="Only read paths matching"
        placeholder="app/**, lib/*.py"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={readOnEnter}
      />
      <span className="flex h-8 items-center">
        <Button disabled={busy} onClick={read}>
          Read again
        </Button>
      </span>
    </div>
  );
}
