import { useMutation } from "@tanstack/react-query";
import type { KeyboardEvent } from "react";
import { MOD_KEY } from "@/lib/hotkeys";
import { Field, Form, Submit } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import type { Decisions } from "./decisions";
import type { Candidate } from "./queries";

const LISTS = { tools: "Calls one of", contains: "Contains", not_contains: "Does not contain" };

type Props = { candidate: Candidate; submit: Decisions["submit"]; onClose: () => void };

/** An accepted candidate is accepted again as it is saved, so that its scenario follows. */
export function Editor({ candidate, submit, onClose }: Props) {
  const { id, state, prompt, group, notes, expectations } = candidate;
  const save = useMutation({
    mutationFn(values: FormData) {
      const text = (name: string) => String(values.get(name));
      const lines = (name: string) => text(name).split(/\r?\n/).filter(Boolean);
      const lists = { tools: lines("tools"), contains: lines("contains"), not_contains: lines("not_contains") };
      const edit = { prompt: text("prompt"), group: text("group"), rubric: text("rubric"), ...lists };
      return submit({ ids: [id], state, edit });
    },
    onSuccess: onClose,
    meta: { showsOwnError: true },
  });

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") onClose();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.currentTarget.querySelector("form")?.requestSubmit();
    } else return;
    event.preventDefault();
  }

  return (
    <section aria-label={`Edit candidate ${id}`} onKeyDown={onKeyDown}>
      <Form onSubmit={save.mutate} error={save.error}>
        <TextBox
          label="Prompt"
          name="prompt"
          required
          autoFocus
          maxLength={4000}
          defaultValue={prompt}
          onFocus={({ target }) => target.selectionEnd || target.setSelectionRange(prompt.length, prompt.length)}
        />
        <TextBox label="Rubric" name="rubric" maxLength={4000} defaultValue={notes ?? ""} />
        <Field label="Group" name="group" maxLength={200} defaultValue={group ?? ""} />
        <div className="grid gap-3 xl:grid-cols-3">
          {(Object.keys(LISTS) as (keyof typeof LISTS)[]).map((name) => (
            <TextBox
              key={name}
              code
              label={LISTS[name]}
              name={name}
              placeholder="One on each line"
              defaultValue={expectations[name].join("\n")}
            />
          ))}
        </div>
        <Submit
          disabled={save.isPending}
          onCancel={onClose}
          aside={<span className="pointer-coarse:invisible">{MOD_KEY}+Enter saves</span>}
        >
          {state === "accepted" ? "Save to the scenario" : "Save"}
        </Submit>
      </Form>
    </section>
  );
}
