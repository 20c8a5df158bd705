import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { Dialog } from "@/ui/dialog";
import { Actions, FormError } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { toast } from "@/ui/toast";
import { labelOf } from "../../edit/form";
import { leftOut } from "../../left-out";
import { type Agent, useRestoreVersion, type Version, versionsQuery } from "../../queries";
import { Diff } from "./diff";

type Changes = [field: string, change: { from: unknown; to: unknown }][];

const NOT_RESTORED = ["name", "description", "release_digest"];
const isEmpty = (value: unknown) => !value || (typeof value === "object" && Object.keys(value).length === 0);
// The server spells out a choice of all of a server's tools, and a snapshot leaves it out.
const canonical = (value: unknown) => (isEmpty(value) ? "" : JSON.stringify(value, (_, inner) => inner ?? undefined));

function changesBetween(before: Record<string, unknown>, after: Record<string, unknown>): Changes {
  return Object.entries(after)
    .filter(([field, value]) => !NOT_RESTORED.includes(field) && canonical(value) !== canonical(before[field]))
    .map(([field, to]) => [field, { from: before[field], to }]);
}

export function VersionsTab({ agent, unsaved }: { agent: Agent; unsaved: boolean }) {
  const [search, update] = useUrlState();
  const before = Number(search.before) || undefined;
  const query = useQuery(versionsQuery(agent, before));
  const [restoring, setRestoring] = useState<Version>();
  const mayRestore = useCan("edit_agents") && !agent.declared_as && agent.status !== "observed";
  return (
    <Section title="Versions" description={howVersionsAreMade(agent)}>
      <Loaded query={query}>
        {({ versions, next_before }) => (
          <>
            {agent.version_count === 0 && <NoReleases />}
            {versions.map((version) => (
              <Entry key={version.id} version={version} onRestore={mayRestore ? setRestoring : undefined} />
            ))}
            <Actions>
              {before && <Button onClick={() => update({ before: undefined })}>Newest</Button>}
              {next_before && <Button onClick={() => update({ before: String(next_before) })}>Older versions</Button>}
            </Actions>
          </>
        )}
      </Loaded>
      {restoring && (
        <RestoreDialog agent={agent} version={restoring} unsaved={unsaved} onClose={() => setRestoring(undefined)} />
      )}
    </Section>
  );
}

function howVersionsAreMade(agent: Agent): string {
  if (agent.status === "observed") {
    return "Each new release in its traces makes a version. Evaluations of an earlier one go stale.";
  }
  return agent.declared_as
    ? "Each change in its code makes a version. To go back to one, revert the code."
    : "Each saved change makes a version, and each run records the one that it used.";
}

function NoReleases() {
  return (
    <Card>
      <EmptyState icon={History} title="Its traces name no release" description="Set this where the app is deployed.">
        <Snippet code="OTEL_RESOURCE_ATTRIBUTES=service.version=$GIT_SHA" />
      </EmptyState>
    </Card>
  );
}

function Entry({ version, onRestore }: { version: Version; onRestore?: (version: Version) => void }) {
  const { version_number: number, change_summary, created_by, created_at, is_latest } = version;
  const changes = number === 1 ? changesBetween({}, version.snapshot) : Object.entries(version.diff);
  const summary = change_summary.replace(/\b[a-z]+(_[a-z]+)+\b/g, (field) =>
    Object.hasOwn(version.diff, field) ? labelOf(field).replace(/^.(?=[a-z])/, (first) => first.toLowerCase()) : field,
  );
  return (
    <Card>
      <article aria-label={`Version ${number}`}>
        <div className="flex min-h-10 flex-wrap items-center gap-x-2 gap-y-1 bg-sunken px-3 py-1.5">
          <h3 className="font-semibold">v{number}</h3>
          {is_latest && <Badge tone="accent">Current</Badge>}
          <p className="min-w-32 flex-1 text-soft wrap-anywhere">{summary}</p>
          <p className="text-sm text-muted wrap-anywhere">
            {created_by && `${created_by} · `}
            {version.revision && `${version.revision.slice(0, 12)} · `}
            <Time at={version.first_seen_at ?? created_at} />
          </p>
          {onRestore && !is_latest && (
            <Button size="sm" icon={History} aria-label={`Restore v${number}`} onClick={() => onRestore(version)}>
              Restore
            </Button>
          )}
        </div>
        {changes.length > 0 && (
          <div className="border-t p-3">
            <ChangeList changes={changes} />
          </div>
        )}
      </article>
    </Card>
  );
}

function ChangeList({ changes }: { changes: Changes }) {
  return (
    <dl className="space-y-3">
      {changes.map(([field, { from, to }]) => (
        <div key={field} className="space-y-1">
          <dt className="text-sm font-medium text-muted">{labelOf(field)}</dt>
          <dd>
            <Diff before={from} after={to} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

type RestoreProps = { agent: Agent; version: Version; unsaved: boolean; onClose: () => void };

function RestoreDialog({ agent, version, unsaved, onClose }: RestoreProps) {
  const restoration = useRestoreVersion(agent.id);
  const changes = changesBetween(agent, version.snapshot);
  const name = `v${version.version_number}`;
  const effect = changes.length
    ? `This makes v${agent.version_number + 1} with the changes below. No version is lost.`
    : "The agent is configured the same way now.";
  const restore = () =>
    restoration.mutate(version.id, {
      onSuccess({ left_out_tools }) {
        toast(`Restored ${name}.${leftOut(left_out_tools)}`);
        onClose();
      },
    });
  return (
    <Dialog
      title={`Restore ${name}?`}
      layout="wide"
      description={unsaved ? "Save or discard your edits first." : effect}
      onClose={onClose}
    >
      <ChangeList changes={changes} />
      {restoration.error && <FormError error={restoration.error} />}
      <Actions>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" disabled={unsaved || !changes.length || restoration.isPending} onClick={restore}>
          Restore
        </Button>
      </Actions>
    </Dialog>
  );
}
