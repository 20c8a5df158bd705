import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { CheckField } from "@/ui/field";
import { Segmented } from "@/ui/segmented";
import { toast } from "@/ui/toast";
import { DocumentForm } from "../document-form";
import { useImport } from "../queries";
import { type Place, RepositoryForm } from "./repository-form";

const EMPTY: { document: string; source_path?: string } = { document: "" };
const SOURCES = [
  { value: "document", label: "Text or file" },
  { value: "repository", label: "Repository" },
] as const;

/** The text outlives the dialog, so Esc or a click outside loses nothing. */
export function ImportDialog({ open, onClose }: { open: boolean; onClose: () => void }) {
  const [given, setGiven] = useState(EMPTY);
  const [source, setSource] = useState<"document" | "repository">("document");
  const [place, setPlace] = useState<Place>({ repository: "", ref: "", path: "" });
  const [merge, setMerge] = useState(false);
  const importing = useImport();
  const navigate = useNavigate();
  if (!open) return null;
  const how = { mode: merge ? "merge" : "replace", source_kind: "upload" } as const;

  const save = () =>
    importing.mutate(
      { ...(source === "document" ? given : place), ...how },
      {
        onSuccess({ catalogs: [first, ...others] }) {
          toast(`Imported ${others.length ? plural(others.length + 1, "catalog") : first?.name}`);
          setGiven(EMPTY);
          if (!first || others.length) return onClose();
          void navigate({ to: "/catalogs/$catalogId", params: { catalogId: first.id }, replace: true });
        },
      },
    );

  const shared = {
    saving: importing,
    onSave: save,
    cancel: <Button onClick={onClose}>Cancel</Button>,
    children: (
      <CheckField checked={merge} onChange={(event) => setMerge(event.target.checked)}>
        Merge: keep the products, sets and scenarios that the document leaves out
      </CheckField>
    ),
  };

  return (
    <Dialog
      layout="wide"
      title="Import a catalog"
      description="Paste its YAML, load the file, or read it from a repository. A catalog with the same key is updated in place."
      onClose={onClose}
    >
      <Segmented label="Source" value={source} options={SOURCES} onChange={setSource} />
      {source === "document" ? (
        <DocumentForm
          {...shared}
          trial={{ ...given, ...how }}
          onText={(document, fileName) =>
            setGiven({ document, source_path: fileName ?? (document ? given.source_path : undefined) })
          }
          action="Import"
        />
      ) : (
        <RepositoryForm
          {...shared}
          trial={{ ...place, ...how }}
          onChange={(changes) => setPlace({ ...place, ...changes })}
        />
      )}
    </Dialog>
  );
}
