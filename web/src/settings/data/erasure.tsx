import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { Field, Form } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { PathLink } from "@/ui/path-link";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { erasuresQuery, useErase, usePreviewErasure } from "./queries";
import { listCounts } from "./wording";

const STATUSES = {
  deleting: { label: "Deleting", tone: "accent" },
  overwriting: { label: "Rewriting the files", tone: "accent" },
  done: { label: "Deleted", tone: "success" },
} as const;

export function ErasureSection() {
  const allowed = [useCan("manage_settings"), useCan("delete_traces")].every(Boolean);
  const query = useQuery(erasuresQuery);
  return (
    <Section
      title="Delete an end user’s data"
      description="Their traces, scores, files, runs, conversations and recordings, and what agents remember from them. Nothing goes until you have seen what will."
    >
      <Card padded>
        <div className="space-y-4">
          {allowed ? <EraseForm /> : <p className="text-muted">An admin can do this.</p>}
          <Loaded query={query}>
            {({ erasures }) =>
              erasures.length > 0 && (
                <ul aria-label="Recent deletions" className="space-y-3">
                  {erasures.map((erasure) => (
                    <Receipt key={erasure.id} erasure={erasure} />
                  ))}
                </ul>
              )
            }
          </Loaded>
        </div>
      </Card>
    </Section>
  );
}

function EraseForm() {
  const [user, setUser] = useState("");
  const preview = usePreviewErasure();
  const erasing = useErase();
  const found = preview.data && listCounts(preview.data.counts);

  function type(text: string) {
    setUser(text);
    preview.reset();
  }

  return (
    <>
      <Form error={preview.error} onSubmit={() => preview.mutate(user)}>
        <div className="flex items-end gap-2">
          <div className="min-w-0 flex-1 sm:max-w-sm">
            <Field
              label="User id"
              required
              maxLength={200}
              placeholder="As traces name them"
              value={user}
              onChange={({ target }) => type(target.value)}
            />
          </div>
          <div className="pb-0.5">
            <Button type="submit" disabled={preview.isPending}>
              {preview.isPending ? "Looking…" : "Find their data"}
            </Button>
          </div>
        </div>
        <p role="status" className="text-sm text-muted empty:hidden">
          {found === "" && "Nothing of this user’s is stored. Letter case counts."}
        </p>
      </Form>
      {found && preview.data && (
        <ConfirmDialog
          title={`Delete the data of ${user}?`}
          description={`This deletes ${found}, and stops their runs. It cannot be undone.`}
          action="Delete their data"
          state={erasing}
          onConfirm={() => erasing.mutate(user, { onSuccess: () => type("") })}
          onClose={preview.reset}
        >
          <Kept records={preview.data.kept} />
          <p className="text-sm text-muted">Backups and exports that you made earlier keep their copies.</p>
        </ConfirmDialog>
      )}
    </>
  );
}

function Receipt({ erasure }: { erasure: Schemas["ErasureRow"] }) {
  const { label, tone } = STATUSES[erasure.status];
  return (
    <li className="space-y-2 border-t pt-3">
      <div className="flex items-start justify-between gap-3">
        <div className="min-w-0">
          <p>{listCounts(erasure.counts) || "Nothing was stored"}</p>
          <p className="text-sm text-muted wrap-anywhere">
            <Time at={erasure.created_at} />
            {erasure.requested_by && ` · ${erasure.requested_by}`}
          </p>
        </div>
        <Badge tone={tone}>{label}</Badge>
      </div>
      {erasure.files_rewritten === false && (
        <p className="text-sm text-muted">
          The database was too large to rewrite while serving, so its files may hold fragments until the operator runs{" "}
          <code>pilothouse data compact</code>.
        </p>
      )}
      <Kept records={erasure.kept} />
    </li>
  );
}

function Kept({ records }: { records: Schemas["KeptRecord"][] }) {
  if (!records.length) return null;
  return (
    <Callout tone="warning" title="These are kept, and may hold their words">
      <ul className="space-y-1 text-sm">
        {records.map(({ name, path, reason }) => (
          <li key={`${path} ${name}`}>
            <PathLink path={path} className="link">
              {name}
            </PathLink>
            . {reason}
          </li>
        ))}
      </ul>
    </Callout>
  );
}
