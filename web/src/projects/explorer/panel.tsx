import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Compass, Eye } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { Button, buttonStyle } from "@/ui/button";
import { Section } from "@/ui/page";
import { BootButton } from "../boot/button";
import { explorationsQuery, isWalking } from "../explorations/queries";
import type { Project } from "../queries";
import { ExploreDialog } from "./explore-dialog";
import { SignInPanel } from "./sign-in";

const PURPOSE = "It walks the running app, and proposes questions for its agent.";

export function Explorer({ project }: { project: Project }) {
  const [isAsking, setAsking] = useState(false);
  const walk = useQuery(explorationsQuery({ project_id: project.id })).data?.explorations.find(isWalking);
  const [may, isReady] = [useCan("run_agents"), project.sandbox?.status === "ready"];
  const hindrance = may ? !isReady && "Boot the app first." : "Starting it needs the permission run_agents.";
  const action = walk ? (
    <Link to="/explorations/$id" params={{ id: walk.id }} className={buttonStyle({ variant: "primary" })}>
      <Eye />
      Watch the walk
    </Link>
  ) : (
    <div className="flex gap-2">
      <BootButton project={project} variant="secondary" />
      <Button variant="primary" icon={Compass} disabled={Boolean(hindrance)} onClick={() => setAsking(true)}>
        Explore the app
      </Button>
    </div>
  );
  return (
    <>
      <Section title="Explorer" description={`${PURPOSE} ${(!walk && hindrance) || ""}`} action={action}>
        {isAsking && <ExploreDialog project={project} onClose={() => setAsking(false)} />}
      </Section>
      <SignInPanel project={project} />
    </>
  );
}
