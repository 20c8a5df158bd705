import { useEffect, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useSettled } from "@/lib/settled";

export type Verdict = Schemas["SecretVerdict"];
type Given = Schemas["GivenSecret"];
type Expected = { name: string; required?: boolean; description?: string | null };

/** A variable in a form. One that `isNamed` came with its name, which cannot be changed. */
export type Draft = Expected & {
  key: number;
  isNamed: boolean;
  value: string;
  secret: boolean;
  lent: boolean;
  takesFocus?: boolean;
};

let keys = 0;

export function newDraft(fields: Partial<Draft> = {}): Draft {
  return { key: ++keys, name: "", isNamed: Boolean(fields.name), value: "", secret: true, lent: false, ...fields };
}

export const draftsOf = (expected: Expected[]): Draft[] =>
  expected.map(({ name, required, description }) => newDraft({ name, required, description }));

function asGiven({ name, value, secret, lent }: Draft): Given {
  return lent
    ? { name, source: "organization_key", consent: true, secret: true }
    : { name, value, source: "value", consent: false, secret };
}

/** What to send. Those that were left blank are not among them. */
export const givenOf = (drafts: Draft[]): Given[] => drafts.filter((draft) => draft.lent || draft.value).map(asGiven);

export function withGiven(drafts: Draft[], given: Given[]): Draft[] {
  const merged = new Map(drafts.filter((draft) => draft.name).map((draft) => [draft.name, draft]));
  for (const { name, value, secret = true } of given) {
    merged.set(name, { ...(merged.get(name) ?? newDraft({ name })), value: value ?? "", secret, lent: false });
  }
  return [...merged.values()];
}

/** What the server would refuse or warn of, by name. It is no query, as the cache would keep the values. */
export function useVerdicts(drafts: Draft[]): Map<string, Verdict> {
  const [verdicts, setVerdicts] = useState(new Map<string, Verdict>());
  const asked = useSettled(JSON.stringify(drafts.filter((draft) => draft.name.trim()).map(asGiven)));
  useEffect(() => {
    const secrets: Given[] = JSON.parse(asked);
    if (secrets.length === 0) return;
    const asking = new AbortController();
    api.post("/api/projects/check_secrets", { body: { secrets }, signal: asking.signal }).then(
      (reply) => setVerdicts(new Map(reply.secrets.map((verdict) => [verdict.name, verdict]))),
      // Saving reports whatever is wrong.
      () => undefined,
    );
    return () => asking.abort();
  }, [asked]);
  return verdicts;
}
