import { useConsole } from "@/api/console";
import { Viewer } from "@/handoff/viewer/viewer";
import { type BrowserOwner, useBrowserAccess } from "./access";

const LABELS = { interrupt: "Take over", resume: "Hand back" };

export default function LiveView({ owner }: { owner: BrowserOwner }) {
  const { browser_problem } = useConsole();
  const { grant, error, renew } = useBrowserAccess(owner);
  const problem = error
    ? { title: "The browser cannot be shown", message: browser_problem ?? error.message }
    : undefined;
  return <Viewer grant={grant} problem={problem} labels={LABELS} onRenew={renew} />;
}
