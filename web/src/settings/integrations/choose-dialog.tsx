import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Schemas } from "@/api/client";
import { Badge } from "@/ui/badge";
import { Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, Submit } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { installationsQuery, listingQuery, useChoose } from "./queries";

type Props = { account: string; installationId?: string; onClose: () => void };

export function ChooseDialog(props: Props) {
  const query = useQuery(listingQuery(props.installationId));
  const client = useQueryClient();
  useEffect(() => {
    // A refusal may have marked the installation.
    if (query.error) void client.invalidateQueries(installationsQuery);
  }, [query.error, client]);
  return (
    <Dialog
      title={`Repositories of ${props.account}`}
      description="Everyone on this console can use those that you tick."
      onClose={props.onClose}
    >
      <Loaded query={query}>{(listing) => <Choices {...props} listing={listing} />}</Loaded>
    </Dialog>
  );
}

function Choices({ listing, installationId, onClose }: Props & { listing: Schemas["RepositoryListing"] }) {
  const { repositories, truncated } = listing;
  const [ticked, setTicked] = useState(() => repositories.filter((one) => one.selected).map((one) => one.full_name));
  const [filter, setFilter] = useState("");
  const choose = useChoose(installationId);
  const typed = filter.trim();
  const isPrivate = new Map(repositories.map((one) => [one.full_name, one.private]));
  const known = [...new Set([...isPrivate.keys(), ...ticked])];
  const matching = known.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  const isUnlisted =
    /^[\w-]+\/[\w.-]+$/.test(typed) && !known.some((name) => name.toLowerCase() === typed.toLowerCase());
  const shown = truncated && isUnlisted ? [...matching, typed] : matching;

  const tick = (name: string, on: boolean) => setTicked(on ? [...ticked, name] : ticked.filter((one) => one !== name));
  const save = () =>
    choose.mutate(ticked, {
      onSuccess(ignored) {
        if (ignored.length) toast(`GitHub does not list ${ignored.join(", ")}. The rest is saved.`, "danger");
        onClose();
      },
    });

  return (
    <Form onSubmit={save} error={choose.error}>
      <Field
        label="Filter"
        type="search"
        autoFocus
        hint={truncated ? "Only 500 are listed. For another, type its whole owner/name." : undefined}
        value={filter}
        onChange={(event) => setFilter(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      <ul aria-label="Repositories" className="max-h-64 divide-y overflow-y-auto rounded-md border">
        {shown.map((name) => (
          <li key={name} className="flex min-h-8 items-center justify-between gap-2 px-2.5 py-1 wrap-anywhere">
            <CheckField checked={ticked.includes(name)} onChange={(event) => tick(name, event.target.checked)}>
              {name}
            </CheckField>
            {isPrivate.get(name) && <Badge>Private</Badge>}
          </li>
        ))}
        {!shown.length && (
          <li className="px-4 py-6 text-center text-muted">
            {typed ? "None matches." : "GitHub lists no repository here. Give access to one on GitHub."}
          </li>
        )}
      </ul>
      <Submit disabled={choose.isPending} onCancel={onClose} aside={`${ticked.length} ticked`}>
        Save
      </Submit>
    </Form>
  );
}
