import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";

export function EvaluationsCrumb() {
  return (
    <>
      <Link to="/evaluations" activeOptions={{ exact: true }} className="rounded font-medium text-muted hover:text-ink">
        Evaluations
      </Link>
      <ChevronRight className="-mx-1 text-muted" />
    </>
  );
}
