import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { RotateCw, SlidersHorizontal, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { isBooting, useStopSandbox } from "@/sandboxes/queries";
import { Button, IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { bootProject, type Project, projectsQuery, useProjectMutation } from "../queries";
import { ProjectSettings } from "./settings";

type Asking = { project: Project; onClose: () => void };

const GOES = "The sandbox's databases and checkout go, with any change that was not published.";

export function Commands({ project }: { project: Project }) {
  const [asking, setAsking] = useState<"stop" | "anew" | "settings" | "delete">();
  const [mayRun, mayEdit, { sandbox }] = [useCan("run_commands"), useCan("edit_evaluations"), project];
  const dialog = { project, onClose: () => setAsking(undefined) };
  return (
    <>
      {mayRun && (sandbox?.status === "ready" || sandbox?.status === "failed") && (
        <Button icon={RotateCw} onClick={() => setAsking("anew")}>
          Boot afresh
        </Button>
      )}
      {mayRun && sandbox && (sandbox.status === "ready" || isBooting(sandbox)) && (
        <Button icon={Square} onClick={() => setAsking("stop")}>
          Stop
        </Button>
      )}
      {mayEdit && (
        <>
          <Button icon={SlidersHorizontal} onClick={() => setAsking("settings")}>
            Settings
          </Button>
          <IconButton icon={Trash2} label="Delete the project" onClick={() => setAsking("delete")} />
        </>
      )}
      {asking === "anew" && <BootAfresh {...dialog} />}
      {asking === "stop" && <Stop {...dialog} />}
      {asking === "settings" && <ProjectSettings {...dialog} />}
      {asking === "delete" && <Delete {...dialog} />}
    </>
  );
}

function BootAfresh({ project, onClose }: Asking) {
  const boot = useProjectMutation<void, unknown>(() => bootProject(project, { anew: true }));
  return (
    <ConfirmDialog
      title="Boot the newest commit?"
      description={GOES}
      action="Boot afresh"
      state={boot}
      onConfirm={() => boot.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}

function Stop({ project, onClose }: Asking) {
  const stop = useStopSandbox(project.sandbox?.id ?? "");
  return (
    <ConfirmDialog
      title={`Stop ${project.name}?`}
      description={`${GOES} The project keeps its secrets, tools and scenarios.`}
      action="Stop sandbox"
      state={stop}
      onConfirm={() => stop.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}

function Delete({ project, onClose }: Asking) {
  const [navigate, client] = [useNavigate(), useQueryClient()];
  const remove = useMutation({
    mutationFn: () => api.delete("/api/projects/{project_id}", { path: { project_id: project.id } }),
    onSuccess() {
      void client.invalidateQueries(projectsQuery);
      return navigate({ to: "/projects", replace: true });
    },
    meta: { showsOwnError: true },
  });
  return (
    <ConfirmDialog
      title={`Delete ${project.name}?`}
      description="Its sandbox, secrets and explorations go. Its agent and its evaluation stay, with their runs. The repository is not touched."
      action="Delete project"
      state={remove}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    />
  );
}
