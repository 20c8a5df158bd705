import { Plus, Trash2 } from "lucide-react";
import { Button, IconButton } from "@/ui/button";
import { Field } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { TextBox } from "@/ui/text-box";
import type { Editor, Form } from "./form";

export function CheckpointsSection({ form: { checkpoints, tools }, edit, locked }: Editor) {
  const readOnly = locked("checkpoints");
  const browses = tools.includes("browser");
  if (!checkpoints.length && (readOnly || !browses)) return null;
  const set = (changed: Form["checkpoints"]) => edit({ checkpoints: changed });
  const add = !readOnly && (
    <Button icon={Plus} onClick={() => set([...checkpoints, { url_pattern: "", instructions: "" }])}>
      Add checkpoint
    </Button>
  );
  const description = browses
    ? "Pages on which the agent does nothing until a person has looked and answered, such as a sign-in or a payment."
    : "These apply only while the agent has the browser, which is turned off above.";
  return (
    <Section title="Checkpoints" description={description} action={add}>
      {checkpoints.map((checkpoint, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: its pattern changes as it is typed
        <Card key={place} padded>
          <fieldset aria-label={`Checkpoint ${place + 1}`} className="relative grid gap-3 sm:grid-cols-[2fr_3fr]">
            <Field
              label="Address pattern"
              placeholder="shop.example.com/checkout*"
              hint="* stands for any text. Without one, the pattern need only occur in the address."
              maxLength={500}
              spellCheck={false}
              autoFocus={!checkpoint.url_pattern}
              value={checkpoint.url_pattern}
              readOnly={readOnly}
              onChange={({ target }) => set(checkpoints.with(place, { ...checkpoint, url_pattern: target.value }))}
            />
            <TextBox
              label="What the person is asked"
              placeholder="Check the basket and pay, then say what you did."
              maxLength={4000}
              value={checkpoint.instructions}
              readOnly={readOnly}
              onChange={({ target }) => set(checkpoints.with(place, { ...checkpoint, instructions: target.value }))}
            />
            {!readOnly && (
              <span className="absolute -top-1.5 right-0">
                <IconButton
                  size="sm"
                  icon={Trash2}
                  label={`Remove checkpoint ${place + 1}`}
                  onClick={() => set(checkpoints.toSpliced(place, 1))}
                />
              </span>
            )}
          </fieldset>
        </Card>
      ))}
    </Section>
  );
}
