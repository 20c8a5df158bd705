import { api } from "@/api/client";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { type Project, useProjectMutation } from "../queries";

export function ProjectSettings({ project, onClose }: { project: Project; onClose: () => void }) {
  const save = useProjectMutation((values: FormData) =>
    api.patch("/api/projects/{project_id}", {
      path: { project_id: project.id },
      body: {
        name: String(values.get("name")),
        default_ref: String(values.get("ref")).trim(),
        start_url: String(values.get("start_url")).trim() || "/",
        replays_at_once: Number(values.get("replays")),
      },
    }),
  );
  return (
    <Dialog title="Project settings" onClose={onClose}>
      <Form onSubmit={(values) => save.mutate(values, { onSuccess: onClose })} error={save.error}>
        <Field label="Name" name="name" defaultValue={project.name} required maxLength={100} />
        <Field
          label="Branch, tag or commit"
          name="ref"
          defaultValue={project.default_ref ?? ""}
          placeholder="The default branch"
          hint="A change stops the sandbox. Whoever can push to the ref can read the project's secrets."
        />
        <Field
          label="Start URL"
          name="start_url"
          defaultValue={project.start_url}
          hint="The path where a browser opens the app. A boot fails if it answers 5xx."
        />
        <Field
          label="Replays at once"
          name="replays"
          type="number"
          min={1}
          max={16}
          required
          defaultValue={project.replays_at_once}
          hint="They share the sandbox's database. Raise it if no scenario changes what another reads."
        />
        <Submit disabled={save.isPending} onCancel={onClose}>
          Save
        </Submit>
      </Form>
    </Dialog>
  );
}
