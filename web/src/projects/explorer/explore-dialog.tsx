import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import type { Project } from "../queries";
import { type SignIn, signInQuery, useStartWalk } from "./queries";

const PURPOSE =
  "The explorer opens the app in a browser and proposes questions for you to review. It can click and type, so it may change the sandbox's data.";

function howItSignsIn({ login, storage_state_set }: SignIn): string {
  if (storage_state_set) return "It begins with the saved sign-in.";
  return login ? `It signs in as ${login}.` : "No sign-in is set, so it sees only what a visitor can.";
}

export function ExploreDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const [start, navigate] = [useStartWalk(project.id), useNavigate()];
  const signIn = useQuery(signInQuery(project.id)).data?.sign_in;
  const submit = (values: FormData) => {
    const number = (name: string) => Number(values.get(name));
    start.mutate(
      { minutes: number("minutes"), steps: number("steps"), cost: number("cost") || null },
      { onSuccess: ({ exploration }) => navigate({ to: "/explorations/$id", params: { id: exploration.id } }) },
    );
  };
  return (
    <Dialog title="Explore the app" description={PURPOSE} onClose={onClose}>
      <Form onSubmit={submit} error={start.error}>
        <div className="grid grid-cols-3 gap-3">
          <Field label="Minutes" name="minutes" type="number" min={1} max={120} defaultValue={15} required />
          <Field label="Browser steps" name="steps" type="number" min={1} max={1000} defaultValue={150} required />
          <Field
            label="Cost, in $"
            name="cost"
            type="number"
            min={0.01}
            max={100}
            step={0.01}
            placeholder="Up to 100"
          />
        </div>
        <p className="text-sm text-muted wrap-anywhere">
          It stops at the first limit that it reaches. {signIn && howItSignsIn(signIn)}
        </p>
        <Submit disabled={start.isPending} onCancel={onClose}>
          {start.isPending ? "Starting the browser…" : "Start exploring"}
        </Submit>
      </Form>
    </Dialog>
  );
}
