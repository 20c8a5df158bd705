import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { Actions, CheckField, Form } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { TextBox } from "@/ui/text-box";
import { toast } from "@/ui/toast";
import { type Rules, redactionQuery, useSaveRules, useTryRules } from "./queries";

const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

export function RedactionSection() {
  const query = useQuery(redactionQuery);
  return (
    <Section
      title="Redaction"
      description="Masked in each span as it arrives, before anything is stored or indexed. Traces that are stored already stay as they are, and so do the conversations of runs."
    >
      <Card padded>
        <Loaded query={query}>{(redaction) => <RulesForm {...redaction} />}</Loaded>
      </Card>
    </Section>
  );
}

function RulesForm({ rules: saved, available_kinds }: Schemas["Redaction"]) {
  const allowed = useCan("manage_settings");
  const [kinds, setKinds] = useState(saved.kinds);
  const [patterns, setPatterns] = useState(saved.patterns.join("\n"));
  const [attributes, setAttributes] = useState(saved.attributes.join("\n"));
  const [text, setText] = useState("I am ada@example.com, and my card is 4111 1111 1111 1111.");
  const saving = useSaveRules();
  const trying = useTryRules();
  const rules: Rules = { kinds, patterns: linesOf(patterns), attributes: linesOf(attributes) };
  // An answer for other text or other rules would mislead.
  const isCurrent = JSON.stringify(trying.variables) === JSON.stringify({ text, rules });

  function save() {
    saving.mutate(rules, { onSuccess: () => toast("Saved the rules") });
  }

  function tryRules() {
    saving.reset();
    trying.mutate({ text, rules });
  }

  return (
    <Form error={saving.error ?? (isCurrent ? trying.error : null)} onSubmit={save}>
      <fieldset disabled={!allowed} className="min-w-0 space-y-4">
        <legend className="sr-only">Rules</legend>
        <div className="grid gap-2 sm:grid-cols-2 lg:grid-cols-3">
          {available_kinds.map(({ name, label, example }) => (
            <CheckField
              key={name}
              title={example}
              checked={kinds.includes(name)}
              onChange={({ target }) => setKinds(target.checked ? [...kinds, name] : kinds.filter((k) => k !== name))}
            >
              {label}
            </CheckField>
          ))}
        </div>
        <div className="grid gap-3 sm:grid-cols-2">
          <TextBox
            code
            label="Patterns"
            hint="A regular expression on each line, in RE2’s syntax. Each match is masked."
            placeholder="PAT-\d{6}"
            value={patterns}
            onChange={({ target }) => setPatterns(target.value)}
          />
          <TextBox
            code
            label="Attribute names"
            hint="One on each line. The whole value is masked, in JSON too."
            placeholder="date_of_birth"
            value={attributes}
            onChange={({ target }) => setAttributes(target.value)}
          />
        </div>
      </fieldset>
      {allowed && (
        <>
          <div className="grid gap-3 border-t pt-3 sm:grid-cols-2">
            <TextBox label="Sample text" value={text} onChange={({ target }) => setText(target.value)} />
            <TextBox
              readOnly
              label="As it would be stored"
              placeholder="Press Try to see it."
              hint={isCurrent && trying.data?.changed === false ? "No rule matches it." : undefined}
              aria-live="polite"
              value={(isCurrent && trying.data?.text) || ""}
            />
          </div>
          <Actions>
            <Button disabled={trying.isPending} onClick={tryRules}>
              Try
            </Button>
            <Button type="submit" disabled={saving.isPending}>
              Save rules
            </Button>
          </Actions>
        </>
      )}
    </Form>
  );
}
