import { useConsole } from "@/api/console";
import { Viewer } from "@/handoff/viewer/viewer";
import { useBrowserAccess } from "./access";

const LABELS = { interrupt: "Take over", resume: "Hand back" };

export default function LiveView({ runId }: { runId: string }) {
  const { browser_problem } = useConsole();
  const { grant, error, renew } = useBrowserAccess(runId);
  const problem = error
    ? { title: "The browser cannot be shown", message: browser_problem ?? error.message }
    : undefined;
  return <Viewer grant={grant} problem={problem} labels={LABELS} onRenew={renew} />;
}
