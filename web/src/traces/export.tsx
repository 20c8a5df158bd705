import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api } from "@/api/client";
import { useConsole } from "@/api/console";
import { chunks } from "@/lib/collections";
import { saveFile } from "@/lib/download";
import { Button } from "@/ui/button";
import { Menu } from "@/ui/menu";
import { IDS_PER_REQUEST, type Target } from "./target";

const FORMATS = [
  { format: "jsonl", label: "JSON Lines", hint: "One trace a line, with its messages" },
  { format: "parquet", label: "Parquet", hint: "One trace a row, for pandas or DuckDB" },
  { format: "otlp", label: "OTLP", hint: "The spans, for another collector" },
] as const;

type Format = (typeof FORMATS)[number]["format"];

async function exportTraces(target: Target, format: Format): Promise<void> {
  // An export of any size streams to disk, with the browser's own progress and cancel.
  if ("filter" in target) return saveFile(api.url("/api/traces/export", { query: { ...target.filter, format } }));

  const pieces: Blob[] = [];
  let name: string | undefined;
  for (const trace_id of chunks(target.ids, IDS_PER_REQUEST)) {
    const response = await api.file("/api/traces/export", { query: { trace_id, format } });
    name = response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1];
    pieces.push(await response.blob());
  }
  // Parquet files cannot be joined end to end.
  for (const file of format === "parquet" ? pieces : [new Blob(pieces)]) {
    const href = URL.createObjectURL(file);
    saveFile(href, name);
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

export function ExportMenu({ target }: { target: Target }) {
  const download = useMutation({ mutationFn: (format: Format) => exportTraces(target, format) });
  const { exports_parquet } = useConsole();
  const offered = FORMATS.filter(({ format }) => exports_parquet || format !== "parquet");
  return (
    <Menu
      label="Export as"
      trigger={
        <Button icon={Download} disabled={download.isPending}>
          Export
        </Button>
      }
      items={offered.map(({ format, label, hint }) => ({ label, hint, onSelect: () => download.mutate(format) }))}
    />
  );
}
