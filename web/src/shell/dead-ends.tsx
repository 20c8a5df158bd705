import { type ErrorComponentProps, Link } from "@tanstack/react-router";
import { Compass, LockKeyhole } from "lucide-react";
import { sessionEnded } from "@/api/client";
import { Button, buttonStyle } from "@/ui/button";
import { Page } from "@/ui/page";
import { EmptyState, ErrorState } from "@/ui/states";

const reload = () => location.reload();

export function NotFound() {
  return (
    <Page title="Not found">
      <EmptyState
        icon={Compass}
        title="There is no such page"
        description="Check the address, or start from the traces."
      >
        <Link to="/traces" className={buttonStyle()}>
          Go to traces
        </Link>
      </EmptyState>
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
