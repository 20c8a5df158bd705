import type { ErrorComponentProps } from "@tanstack/react-router";
import { LockKeyhole } from "lucide-react";
import { sessionEnded } from "@/api/client";
import { Button, buttonStyle } from "@/ui/button";
import { Page } from "@/ui/page";
import { EmptyState, ErrorState, NoSuch } from "@/ui/states";

const reload = () => location.reload();

export function NotFound() {
  return (
    <Page title="Not found">
      <NoSuch thing="page" why="Check the address, or start from the traces." to="/traces">
        Go to traces
      </NoSuch>
    </Page>
  );
}

export function Crashed({ error }: ErrorComponentProps) {
  if (sessionEnded.use()) return <SessionEnded signInPath={null} />;
  return <ErrorState error={error instanceof Error ? error : new Error(String(error))} onRetry={reload} />;
}

export function SessionEnded({ signInPath, hasMembers }: { signInPath: string | null; hasMembers?: boolean }) {
  return (
    <main className="fixed inset-0 flex">
      <h1 className="sr-only">Pilothouse</h1>
      <EmptyState icon={LockKeyhole} title="Your session has ended" description="Sign in again to carry on.">
        {signInPath && !hasMembers ? (
          <a href={signInPath} className={buttonStyle({ variant: "primary" })}>
            Sign in
          </a>
        ) : (
          <Button variant="primary" onClick={reload}>
            {hasMembers ? "Sign in" : "Reload"}
          </Button>
        )}
      </EmptyState>
    </main>
  );
}
