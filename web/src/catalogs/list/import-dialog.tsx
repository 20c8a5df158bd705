import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { CheckField } from "@/ui/field";
import { toast } from "@/ui/toast";
import { DocumentForm } from "../document-form";
import { useImport } from "../queries";

const EMPTY: { document: string; source_path?: string } = { document: "" };

/** The text outlives the dialog, so Esc or a click outside loses nothing. */
export function ImportDialog({ open, onClose }: { open: boolean; onClose: () => void }) {
  const [given, setGiven] = useState(EMPTY);
  const [merge, setMerge] = useState(false);
  const importing = useImport();
  const navigate = useNavigate();
  if (!open) return null;
  const body = { ...given, mode: merge ? "merge" : "replace", source_kind: "upload" } as const;

  const save = () =>
    importing.mutate(body, {
      onSuccess({ catalogs: [first, ...others] }) {
        toast(`Imported ${others.length ? plural(others.length + 1, "catalog") : first?.name}`);
        setGiven(EMPTY);
        if (!first || others.length) return onClose();
        void navigate({ to: "/catalogs/$catalogId", params: { catalogId: first.id }, replace: true });
      },
    });

  return (
    <Dialog
      layout="wide"
      title="Import a catalog"
      description="Paste its YAML or load the file. A catalog with the same key is updated in place."
      onClose={onClose}
    >
      <DocumentForm
        trial={body}
        onText={(document, fileName) =>
          setGiven({ document, source_path: fileName ?? (document ? given.source_path : undefined) })
        }
        action="Import"
        saving={importing}
        onSave={save}
        cancel={<Button onClick={onClose}>Cancel</Button>}
      >
        <CheckField checked={merge} onChange={(event) => setMerge(event.target.checked)}>
          Merge: keep the products, sets and scenarios that the document leaves out
        </CheckField>
      </DocumentForm>
    </Dialog>
  );
}
