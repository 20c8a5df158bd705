import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Download, Ellipsis, HardDriveUpload, Pencil } from "lucide-react";
import { useState } from "react";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Button, buttonStyle } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Menu } from "@/ui/menu";
import { Loading } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Changes } from "../changes";
import { type Catalog, exportUrl, preview, useDeleteCatalog, useMayChange, useSync } from "../queries";
import { CatalogEditor } from "./editor";

export function CatalogCommands({ catalog }: { catalog: Catalog }) {
  const [{ edit }, update] = useUrlState();
  const [asking, setAsking] = useState<"restore" | "delete" | null>(null);
  const mayChange = useMayChange();
  const push = useSync(catalog.id, "push");
  const write = () => push.mutate(undefined, { onSuccess: () => toast("Written to storage") });
  const close = () => setAsking(null);

  const download = (
    <a href={exportUrl(catalog.id)} download className={buttonStyle()}>
      <Download />
      Export YAML
    </a>
  );
  if (!mayChange) return download;
  const items = [
    { label: "Write to storage", hint: "Stores the catalog as it is now", onSelect: write },
    { label: "Restore from storage", hint: "Goes back to the stored document", onSelect: () => setAsking("restore") },
    { label: "Delete catalog", onSelect: () => setAsking("delete") },
  ];
  return (
    <>
      {!catalog.synced && (
        <Button icon={HardDriveUpload} disabled={push.isPending} onClick={write}>
          Write to storage
        </Button>
      )}
      {download}
      <Button icon={Pencil} onClick={() => update({ edit: "1" })}>
        Edit
      </Button>
      <Menu
        label="More actions"
        trigger={<Button icon={Ellipsis} aria-label="More actions" />}
        items={items.slice(catalog.synced ? 0 : 1)}
      />
      <CatalogEditor
        catalog={catalog}
        open={Boolean(edit)}
        onClose={() => update({ edit: undefined }, { replace: true })}
      />
      {asking === "restore" && <Restore catalog={catalog} onClose={close} />}
      {asking === "delete" && <Delete catalog={catalog} onClose={close} />}
    </>
  );
}

type Asking = { catalog: Catalog; onClose: () => void };

function Restore({ catalog, onClose }: Asking) {
  const pull = useSync(catalog.id, "pull");
  const review = useQuery({
    queryKey: ["catalog-restore", catalog.id],
    queryFn: () => preview({ catalog_id: catalog.id, from_storage: catalog.key }),
    gcTime: 0,
  });
  function restored() {
    toast("Restored from storage");
    onClose();
  }
  return (
    <ConfirmDialog
      title="Restore from storage?"
      description="The stored document replaces the catalog. Edits made since it was written are lost."
      action="Restore"
      state={{ isPending: pull.isPending || !review.data, error: review.error ?? pull.error }}
      onConfirm={() => pull.mutate(undefined, { onSuccess: restored })}
      onClose={onClose}
    >
      {review.isPending && <Loading />}
      {review.data?.map((diff) => (
        <Changes key={diff.key} diff={diff} />
      ))}
    </ConfirmDialog>
  );
}

function Delete({ catalog, onClose }: Asking) {
  const navigate = useNavigate();
  const deletion = useDeleteCatalog(catalog.id, () => navigate({ to: "/catalogs", ignoreBlocker: true }));
  return (
    <ConfirmDialog
      title={`Delete ${catalog.name}?`}
      description={`Its ${plural(catalog.set_count, "set")} and ${plural(catalog.scenario_count, "scenario")} go, and so does its document in storage. The evaluations that its sets ran as stay, with their runs.`}
      action="Delete catalog"
      state={deletion}
      onConfirm={() => deletion.mutate()}
      onClose={onClose}
    />
  );
}
