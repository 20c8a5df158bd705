import { useConsole } from "@/api/console";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";

/** Says how to get a browser, if these tools want one and the server has none. */
export function BrowserProblem({ tools }: { tools: string[] }) {
  const { browser_problem } = useConsole();
  if (!browser_problem || !tools.includes("browser")) return null;
  return (
    <Callout tone="warning" title="This agent cannot browse yet">
      <p>
        <ServerMessage text={browser_problem} />
      </p>
    </Callout>
  );
}
