import { Plus, Trash2 } from "lucide-react";
import { Button, IconButton } from "@/ui/button";
import { Field } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { TextBox } from "@/ui/text-box";
import type { Editor, Form } from "./form";

const LONGEST = 200_000;

export function InstructionsField({ form, edit, locked }: Editor) {
  const tooLong = form.instructions.length > LONGEST;
  return (
    <TextBox
      tall
      label="Instructions"
      hint={tooLong ? "Instructions may have 200,000 characters at most." : "The model reads these before each turn."}
      aria-invalid={tooLong}
      placeholder={locked("instructions") ? "None on record" : "Who it helps, how it answers, and what it never does."}
      value={form.instructions}
      readOnly={locked("instructions")}
      onChange={(event) => edit({ instructions: event.target.value })}
    />
  );
}

type Action = Form["action_prompts"][number];

function nameProblem(name: string, earlier: Action[]): string | undefined {
  if (name === "ask") return "Every agent already has ask. Choose another name.";
  if (earlier.some((action) => action.name === name)) return "Another action has this name.";
  if (name && !/^[a-z][a-z0-9_]*$/.test(name)) return "Start with a letter, and use only letters, digits and _.";
}

export function ActionsSection({ form, edit, locked }: Editor) {
  const actions = form.action_prompts;
  const readOnly = locked("action_prompts");
  if (readOnly && !actions.length) return null;
  const set = (action_prompts: Action[]) => edit({ action_prompts });
  const add = !readOnly && (
    <Button icon={Plus} onClick={() => set([...actions, { name: "", prompt: "", expose_as_tool: false }])}>
      Add action
    </Button>
  );
  return (
    <Section
      title="Actions"
      description="Named jobs. A run that picks one gets its prompt after the instructions."
      action={add}
    >
      {actions.map((action, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: its name changes as it is typed
        <Card key={place} padded>
          <fieldset aria-label={`Action ${place + 1}`} className="relative grid gap-3 sm:grid-cols-[1fr_2fr]">
            <Field
              label="Action name"
              placeholder="draft_reply"
              maxLength={64}
              hint={nameProblem(action.name, actions.slice(0, place))}
              autoFocus={!action.name}
              value={action.name}
              readOnly={readOnly}
              onChange={({ target }) =>
                set(actions.with(place, { ...action, name: target.value.toLowerCase().replace(/[\s-]/g, "_") }))
              }
            />
            <TextBox
              label="Prompt"
              value={action.prompt}
              readOnly={readOnly}
              onChange={({ target }) => set(actions.with(place, { ...action, prompt: target.value }))}
            />
            {!readOnly && (
              <span className="absolute -top-1.5 right-0">
                <IconButton
                  size="sm"
                  icon={Trash2}
                  label={`Remove ${action.name || "this action"}`}
                  onClick={() => set(actions.toSpliced(place, 1))}
                />
              </span>
            )}
          </fieldset>
        </Card>
      ))}
    </Section>
  );
}
