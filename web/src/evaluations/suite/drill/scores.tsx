import clsx from "clsx";
import { Value } from "@/ui/code";
import { formatScore, inWords } from "../../parts/format";
import type { Result } from "../queries";

/** Each criterion, with the judge's reason, or the reply that could not be read. */
export function Scores({ result: { scores, grades }, threshold }: { result: Result; threshold: number }) {
  return (
    <ul className="space-y-0.5 text-sm wrap-anywhere">
      {Object.entries(scores).map(([key, score]) => {
        const grade = grades[key];
        return (
          <li key={key}>
            <p className="flex justify-between gap-3">
              <span className="text-soft">{inWords(key)}</span>
              <span
                className={clsx(
                  "shrink-0 font-medium tabular-nums",
                  score === null ? "text-warning" : score < threshold && "text-danger",
                )}
              >
                {score === null ? "unscored" : formatScore(score)}
              </span>
            </p>
            {grade && (grade.reason || grade.problem) && (
              <div className="my-1 space-y-1 border-l-2 pl-2.5 text-muted">
                <p>{grade.problem ?? grade.reason}</p>
                {score === null && grade.reply && <Value value={grade.reply} />}
              </div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
