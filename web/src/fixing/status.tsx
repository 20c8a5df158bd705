import { Link } from "@tanstack/react-router";
import type { ComponentProps, ReactNode } from "react";
import type { RunPath } from "@/evaluations/suite/queries";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import type { Tone } from "@/ui/tone";
import type { Fix } from "./queries";

const LOOKS: Record<Fix["status"], [Tone, string]> = {
  implementing: ["accent", "Implementing"],
  awaiting_review: ["warning", "Needs your review"],
  verifying: ["accent", "Verifying"],
  verified: ["success", "Verified"],
  running_suite: ["accent", "Running the full suite"],
  failed: ["danger", "Not verified"],
  cancelled: ["neutral", "Cancelled"],
};

export const isProved = ({ status, verification, full_suite }: Fix): boolean =>
  status === "verified" && !!verification && verification.passed === verification.total && !full_suite?.regressed;

export function FixStatus({ fix }: { fix: Fix }) {
  const { status, verification, full_suite } = fix;
  if (status === "awaiting_review" && fix.outdated) return <Badge>Not verified</Badge>;
  if (status !== "verified" || !verification) return <Badge tone={LOOKS[status][0]}>{LOOKS[status][1]}</Badge>;
  const { regressed } = full_suite?.total ? full_suite : verification;
  return (
    <Badge tone={isProved(fix) ? "success" : verification.fixed ? "warning" : "danger"}>
      Fixed {formatCount(verification.fixed)} of {formatCount(verification.total)}
      {regressed > 0 && `, ${formatCount(regressed)} regressed`}
    </Badge>
  );
}

export const fixAddress = ({ evaluation_id, run_id }: RunPath, session: string) =>
  ({
    to: "/evaluations/$evaluationId/fix",
    params: { evaluationId: evaluation_id },
    search: { run: run_id, session },
  }) as const;

type LinkProps = Pick<ComponentProps<"a">, "className"> & { path: RunPath; session: string; children: ReactNode };

export const FixLink = ({ path, session, ...props }: LinkProps) => <Link {...fixAddress(path, session)} {...props} />;
