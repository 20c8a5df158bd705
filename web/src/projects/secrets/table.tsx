import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { type Project, useProjectMutation } from "../queries";
import type { Secret } from "./queries";

type Props = { project: Project; secrets: Secret[]; onReplace?: (secret: Secret) => void };

/** Without `onReplace` nothing can be changed. */
export function SecretsTable({ project, secrets, onReplace }: Props) {
  const [removing, setRemoving] = useState<string>();
  const head = (
    <>
      <Th>Name</Th>
      <Th>Value</Th>
      <Th from="md" className="w-52">
        Set by
      </Th>
      <Th className="w-21">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <>
      <Table label="Variables" head={head}>
        {secrets.map((secret) => (
          <tr key={secret.name}>
            <Td>
              <span className="font-mono text-sm font-medium wrap-anywhere">{secret.name}</span>
            </Td>
            <Td>
              <Value secret={secret} />
            </Td>
            <Td from="md">
              <TwoLines under={<Time at={secret.updated_at} format={formatDayMinute} />}>
                {secret.set_by ?? "A person"}
              </TwoLines>
            </Td>
            <Td numeric>
              {onReplace && (
                <span className="inline-flex">
                  <IconButton icon={Pencil} label={`Replace ${secret.name}`} onClick={() => onReplace(secret)} />
                  <IconButton icon={Trash2} label={`Remove ${secret.name}`} onClick={() => setRemoving(secret.name)} />
                </span>
              )}
            </Td>
          </tr>
        ))}
      </Table>
      {removing && <Remove project={project} name={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}

function Value({ secret: { value, source, too_short_to_mask } }: { secret: Secret }) {
  if (source === "organization_key") return <Badge tone="accent">The organization's key</Badge>;
  if (too_short_to_mask) return <Badge tone="warning">Too short to mask</Badge>;
  if (value === null) return <Badge>Secret</Badge>;
  return (
    <span title={value} className="line-clamp-2 font-mono text-sm text-soft wrap-anywhere">
      {value || '""'}
    </span>
  );
}

function Remove({ project, name, onClose }: { project: Project; name: string; onClose: () => void }) {
  const remove = useProjectMutation(async () => {
    await api.delete("/api/projects/{project_id}/secrets/{name}", { path: { project_id: project.id, name } });
    onClose();
  });
  return (
    <ConfirmDialog
      title={`Remove ${name}?`}
      description="Later boots go without it. An app that is running keeps it until it stops."
      action="Remove"
      state={remove}
      onConfirm={() => remove.mutate(undefined)}
      onClose={onClose}
    />
  );
}
