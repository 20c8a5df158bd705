import { FileUp } from "lucide-react";
import { type DragEvent, useRef } from "react";
import { Button } from "@/ui/button";
import { toast } from "@/ui/toast";

type Options = {
  noun: "Suite" | "Catalog";
  accept: string;
  mostMiB: number;
  onText: (text: string, fileName: string) => void;
};

/** A button that reads a text file, and a handler for one that is dropped on the field. */
export function useFileLoader({ noun, accept, mostMiB, onText }: Options) {
  const chooser = useRef<HTMLInputElement>(null);
  async function load(file: File | undefined) {
    if (!file) return;
    if (file.size > mostMiB * 2 ** 20)
      return toast(`${file.name} is over ${mostMiB} MiB, the limit for a ${noun.toLowerCase()}.`, "danger");
    try {
      onText(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()), file.name);
    } catch {
      toast(`${file.name} is not UTF-8 text. Save it as ${file.name.endsWith(".csv") ? "CSV " : ""}UTF-8.`, "danger");
    }
  }
  function onDrop(event: DragEvent) {
    if (event.dataTransfer.files.length) event.preventDefault();
    void load(event.dataTransfer.files[0]);
  }
  const button = (
    <>
      <Button size="sm" icon={FileUp} onClick={() => chooser.current?.click()}>
        Load a file
      </Button>
      <input
        ref={chooser}
        type="file"
        hidden
        aria-label={`${noun} file`}
        accept={accept}
        onChange={({ target }) => {
          void load(target.files?.[0]);
          target.value = "";
        }}
      />
    </>
  );
  return { button, onDrop };
}
