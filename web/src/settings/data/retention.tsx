import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { formatMinutes } from "@/lib/time";
import { Button } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Actions, Field, Form } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { type Limits, retentionQuery, usePreviewLimits, useSaveLimits } from "./queries";
import { formatSize, listCounts } from "./wording";

const days = (count: number) => formatMinutes(Math.round(count * 1440));

const FIELDS = [
  { name: "trace_days", label: "Traces, in days", spell: days },
  { name: "run_days", label: "Runs, in days", spell: days },
  { name: "recording_days", label: "Recordings, in days", spell: days },
  { name: "max_megabytes", label: "Total size, in MB", spell: (count: number) => formatSize(count * 1e6) },
] as const;

export function RetentionSection() {
  const query = useQuery(retentionQuery);
  return (
    <Section
      title="Retention"
      description="What is older than its limit is deleted, and its space given back. Above the total size, the oldest go first."
    >
      <Card padded>
        <Loaded query={query}>{(retention) => <LimitsForm {...retention} />}</Loaded>
      </Card>
    </Section>
  );
}

function LimitsForm({ limits, operator_limits }: Schemas["Retention"]) {
  const allowed = [useCan("manage_settings"), useCan("delete_traces")].every(Boolean);
  const { traces_only } = useConsole();
  const preview = usePreviewLimits();
  const saving = useSaveLimits();
  const fields = FIELDS.filter(({ name }) => !traces_only || name === "trace_days" || name === "max_megabytes");
  const doomed = preview.data && listCounts(preview.data);

  function save(wanted: Limits) {
    saving.mutate(wanted, {
      onSuccess() {
        preview.reset();
        toast("Saved the limits");
      },
    });
  }

  function submit(values: FormData) {
    const wanted = { ...limits };
    for (const { name } of fields) wanted[name] = values.get(name) ? Number(values.get(name)) : null;
    preview.mutate(wanted, { onSuccess: (expired) => listCounts(expired) || save(wanted) });
  }

  return (
    <>
      <Form error={preview.error ?? (doomed ? null : saving.error)} onSubmit={submit}>
        <div key={JSON.stringify(limits)} className="grid grid-cols-2 gap-3 sm:grid-cols-4">
          {fields.map(({ name, label, spell }) => {
            const ceiling = operator_limits[name];
            return (
              <Field
                key={name}
                label={label}
                name={name}
                type="number"
                min={name === "max_megabytes" ? 1 : 0.001}
                step="any"
                disabled={!allowed}
                placeholder={ceiling ? spell(ceiling) : "No limit"}
                hint={ceiling ? `At most ${spell(ceiling)}, by this console’s settings` : undefined}
                defaultValue={limits[name] ?? ""}
              />
            );
          })}
        </div>
        {allowed && (
          <Actions>
            <Button type="submit" disabled={preview.isPending || saving.isPending}>
              Save limits
            </Button>
          </Actions>
        )}
      </Form>
      {doomed && preview.variables && (
        <ConfirmDialog
          title={`Delete ${doomed} now?`}
          description="They are past these limits, and cannot be brought back. More go as they pass them."
          action="Save and delete"
          state={saving}
          onConfirm={() => save(preview.variables)}
          onClose={preview.reset}
        />
      )}
    </>
  );
}
