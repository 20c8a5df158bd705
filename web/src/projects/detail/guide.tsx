import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ArrowRight, Circle, CircleCheck, CircleDot } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useUrlState } from "@/lib/search";
import { Button, buttonStyle } from "@/ui/button";
import { TONE_TEXT } from "@/ui/tone";
import { BootButton } from "../boot/button";
import { guideQuery, type Project } from "../queries";

type NextStep = Schemas["NextStep"];

const TABS: Partial<Record<NextStep["action"], [tab: string, label: string]>> = {
  wait: ["boot", "Watch it boot"],
  choose_data: ["data", "Choose data"],
  explore: ["explorations", "Go to Explorations"],
  evaluate: ["evaluation", "Go to Evaluation"],
  install: ["install", "Go to Install"],
};

/** The way to an evaluated agent, with the one thing to do next. It goes away at the end of that way. */
export function Guide({ project }: { project: Project }) {
  const guide = useQuery(guideQuery(project.id)).data;
  if (!guide?.next) return null;
  const due = guide.steps.find(({ done }) => !done);
  return (
    <section
      aria-label="Next step"
      className="mx-4 mt-2 mb-1 flex shrink-0 flex-wrap items-center gap-x-6 gap-y-2 rounded-lg border bg-sunken px-3 py-2"
    >
      <ol className="flex gap-3 text-sm max-sm:hidden">
        {guide.steps.map((step) => {
          const Icon = step.done ? CircleCheck : step === due ? CircleDot : Circle;
          return (
            <li
              key={step.key}
              aria-current={step === due && "step"}
              className={clsx("flex items-center gap-1", step === due ? "font-medium" : "text-muted")}
            >
              <Icon
                role="img"
                aria-label={step.done ? "Done" : "To do"}
                className={TONE_TEXT[step.done ? "success" : step === due ? "accent" : "neutral"]}
              />
              {step.label}
            </li>
          );
        })}
      </ol>
      <div className="flex min-h-7 grow basis-96 flex-wrap items-center justify-between gap-2 xl:justify-end xl:gap-3">
        <p role="status">
          {project.pending_input_requests && guide.next.action === "mend"
            ? "The boot failed, and the setup assistant has a question for you."
            : guide.next.text}
        </p>
        <div className="flex gap-2">
          <Action project={project} step={guide.next} />
        </div>
      </div>
    </section>
  );
}

function Action({ project, step: { action, exploration_id } }: { project: Project; step: NextStep }) {
  const primary = buttonStyle({ variant: "primary" });
  if (action === "boot") return <BootButton project={project} />;
  if (action === "mend") {
    if (project.pending_input_requests) return <ToTab tab="boot" label="Answer it" />;
    return (
      <>
        <ToTab tab="environment" label="Set variables" variant="secondary" />
        <BootButton project={project} />
      </>
    );
  }
  if (action === "choose_agent") {
    return (
      <>
        <ToTab tab="explorations" label="Keep the App assistant" variant="secondary" />
        <ToTab tab="evaluation" label="Choose the agent" />
      </>
    );
  }
  if (action === "add_provider") {
    return (
      <Link to="/settings/providers" className={primary}>
        Add a provider
      </Link>
    );
  }
  if (exploration_id) {
    return (
      <Link to="/explorations/$id" params={{ id: exploration_id }} className={primary}>
        Review the questions
      </Link>
    );
  }
  const place = TABS[action];
  return place && <ToTab tab={place[0]} label={place[1]} />;
}

function ToTab({ tab, label, variant = "primary" }: { tab: string; label: string; variant?: "primary" | "secondary" }) {
  const [search, update] = useUrlState();
  if ((search.tab ?? "boot") === tab) return null;
  return (
    <Button variant={variant} onClick={() => update({ tab })}>
      {label} <ArrowRight />
    </Button>
  );
}
