import { useQuery } from "@tanstack/react-query";
import { Database } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { FormError } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { EmptyState, Loaded } from "@/ui/states";
import { BootButton } from "../boot/button";
import { type Project, useProjectMutation } from "../queries";
import { asSent, type Choices, goneFrom, knownChoices, type Listing, listingQuery, savedChoices } from "./choices";
import { ModelRow } from "./model";

const SEARCHED_FROM = 9;

export function AppTools({ project }: { project: Project }) {
  const query = useQuery(listingQuery(project.id));
  return (
    <Loaded query={query}>
      {(listing) => {
        if (listing?.models.length || listing?.schema_tools.length) {
          return <Chooser project={project} listing={listing} />;
        }
        return listing ? (
          <EmptyState
            icon={Database}
            title="The last boot listed no models"
            description="A boot lists the repository's own Django and SQLAlchemy models that the app imports as it starts."
          />
        ) : (
          <EmptyState
            icon={Database}
            title="A boot lists the app's models"
            description="Then choose here which of them the App assistant may read, column by column."
          >
            <BootButton project={project} />
          </EmptyState>
        );
      }}
    </Loaded>
  );
}

function Chooser({ project, listing }: { project: Project; listing: Listing }) {
  const [search, update] = useUrlState();
  const [draft, setDraft] = useState<Choices | null>(null);
  const mayEdit = useCan("edit_evaluations");
  const saved = knownChoices(listing.models, savedChoices(listing));
  const choices = draft ? knownChoices(listing.models, draft) : saved;
  const gone = goneFrom(listing);
  const words = (search.model ?? "").toLowerCase();
  const shown = listing.models.filter(({ name, table }) => `${name} ${table}`.toLowerCase().includes(words));
  return (
    <div className="max-w-5xl space-y-3">
      <Section
        title="What the App assistant may read"
        description="Each model gives it read-only tools over every row, for the columns that you tick. Columns named like a secret are never offered."
      >
        {project.synced_agent && (
          <Callout tone="neutral" title={`This project evaluates ${project.synced_agent}, which has its own tools`}>
            <p>These choices count once it evaluates the App assistant.</p>
          </Callout>
        )}
        {gone.length > 0 && (
          <Callout tone="warning" title="The last boot did not list all that was chosen">
            <p>Boots leave these out, and saving forgets them: {gone.join(", ")}.</p>
          </Callout>
        )}
        {(listing.models.length >= SEARCHED_FROM || words) && (
          <SearchField
            label="Search the models"
            placeholder="Model or table"
            value={search.model ?? ""}
            onChange={(model) => update({ model: model || undefined }, { replace: true })}
          />
        )}
        <Card>
          {shown.length === 0 && <p className="px-4 py-6 text-center text-muted">No model matches.</p>}
          <ul aria-label="Models" className="divide-y">
            {shown.map((model) => (
              <ModelRow
                key={model.name}
                model={model}
                choice={choices.get(model.name)}
                isTakenOver={listing.taken_over.includes(model.name)}
                disabled={!mayEdit}
                onChange={(choice) => {
                  const next = new Map(choices);
                  if (choice) next.set(model.name, choice);
                  else next.delete(model.name);
                  setDraft(next);
                }}
              />
            ))}
          </ul>
        </Card>
      </Section>
      {mayEdit && (
        <SaveBar
          project={project}
          choices={choices}
          isChanged={gone.length > 0 || JSON.stringify(asSent(choices)) !== JSON.stringify(asSent(saved))}
          applied={listing.applied}
          onSaved={() => setDraft(null)}
        />
      )}
    </div>
  );
}

type BarProps = {
  project: Project;
  choices: Choices;
  isChanged: boolean;
  applied: boolean | null;
  onSaved: () => void;
};

function SaveBar({ project, choices, isChanged, applied, onSaved }: BarProps) {
  const [isAsking, setAsking] = useState(false);
  const mayBoot = useCan("run_commands");
  const saving = useProjectMutation((apply: boolean) =>
    api.put("/api/projects/{project_id}/schema_tools", {
      path: { project_id: project.id },
      body: { schema_tools: asSent(choices), apply },
    }),
  );
  const save = (apply: boolean) => {
    setAsking(false);
    saving.mutate(apply, { onSuccess: onSaved });
  };
  const isBlocked = saving.isPending || [...choices.values()].some(({ returns }) => returns.length === 0);
  const state = isChanged ? "Not saved yet." : applied === false ? "The sandbox was booted with other choices." : "";
  return (
    <div className="sticky -bottom-4 space-y-2 rounded-lg border bg-sunken px-4 py-2 shadow-control">
      {saving.error && <FormError error={saving.error} />}
      <div className="flex flex-wrap items-center justify-end gap-2">
        <p role="status" className="mr-auto text-sm text-muted">
          {plural(choices.size, "model")} chosen. {state}
        </p>
        <Button disabled={isBlocked || !isChanged} onClick={() => save(false)}>
          Save
        </Button>
        {mayBoot && (
          <Button
            variant="primary"
            disabled={isBlocked || (!isChanged && applied !== false)}
            onClick={() => (applied === null ? save(true) : setAsking(true))}
          >
            Save and boot
          </Button>
        )}
      </div>
      {isAsking && (
        <ConfirmDialog
          title="Replace the sandbox?"
          description="A new one boots with these tools. The current one stops, and its data, its browser and any change to its checkout go with it."
          action="Replace it"
          state={{ isPending: false, error: null }}
          onConfirm={() => save(true)}
          onClose={() => setAsking(false)}
        />
      )}
    </div>
  );
}
