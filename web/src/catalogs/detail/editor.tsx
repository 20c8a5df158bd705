import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { LeaveGuard } from "@/agents/edit/unsaved";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { DocumentForm } from "../document-form";
import { type Catalog, type CatalogDiff, documentQuery, useChangeCatalog } from "../queries";

type Props = { catalog: Catalog; open: boolean; onClose: () => void };

/** `from` is the catalog as it was when the typing began. */
type Draft = { text: string; from: Catalog };

/** The draft outlives the dialog, so Esc or a click outside loses nothing. */
export function CatalogEditor({ catalog, open, onClose }: Props) {
  const [draft, setDraft] = useState<Draft | null>(null);
  const query = useQuery({ ...documentQuery(draft?.from ?? catalog), enabled: open });
  const change = useChangeCatalog(catalog.id);

  function finish() {
    setDraft(null);
    change.reset();
    onClose();
  }
  function saved() {
    toast(`Saved ${catalog.name}`);
    finish();
  }
  const save = (document: string, [diff]: CatalogDiff[]) =>
    change.mutate({ document, base_digest: diff?.previous_digest, sync: false }, { onSuccess: saved });

  return (
    <>
      {open && (
        <Dialog
          layout="wide"
          title={`Edit ${catalog.name}`}
          description="Products, sets and scenarios are matched by key. The copy in storage stays until you write to it."
          onClose={onClose}
        >
          <Loaded query={query}>
            {(held) => (
              <DocumentForm
                trial={{ document: draft?.text ?? held, catalog_id: catalog.id }}
                onText={(text) => setDraft(text === held ? null : { text, from: draft?.from ?? catalog })}
                action="Save catalog"
                saving={change}
                onSave={(diffs) => save(draft?.text ?? held, diffs)}
                cancel={<Button onClick={finish}>{draft ? "Discard changes" : "Cancel"}</Button>}
              >
                {draft && draft.from.digest !== catalog.digest && (
                  <Callout tone="warning" title="The catalog has changed since you began">
                    <p>Saving replaces those changes with your text. The review shows them.</p>
                  </Callout>
                )}
              </DocumentForm>
            )}
          </Loaded>
        </Dialog>
      )}
      <LeaveGuard when={draft !== null} />
    </>
  );
}
