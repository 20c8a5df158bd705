import { KeyValues } from "@/ui/key-values";
import { ServerMessage } from "@/ui/server-message";
import { FAULT_MEANINGS } from "../../parts/fault";
import { inWords } from "../../parts/format";
import { ToolChip } from "../marks";
import type { Result } from "../queries";

/** A published result may name its fault and say no more. */
export function Diagnosis({ result: { fault, diagnosis, ...result } }: { result: Result }) {
  if (!fault) return null;
  const { summary, recommendation, evidence, judge } = diagnosis ?? {
    summary: `${FAULT_MEANINGS[fault]}.`,
    recommendation: result.recommendation ?? "",
    evidence: {},
    judge: null,
  };
  return (
    <div className="space-y-1.5 bg-danger-wash px-3 py-2.5 wrap-anywhere">
      <h4 className="font-semibold text-danger first-letter:uppercase">{inWords(fault)}</h4>
      <p>
        <ServerMessage text={summary} />
      </p>
      <p className="text-soft">
        <ServerMessage text={recommendation} />
      </p>
      {judge?.recommendation && judge.recommendation !== recommendation && (
        <p className="text-soft">The judge: {judge.recommendation}</p>
      )}
      {judge?.suggested_tool && (
        <p className="text-soft">
          The judge would add <ToolChip name={judge.suggested_tool.name} /> {judge.suggested_tool.description}
        </p>
      )}
      {judge?.instruction_change && <p className="text-soft">The judge would instruct: “{judge.instruction_change}”</p>}
      {Object.keys(evidence).length > 0 && (
        <details className="space-y-1.5 **:[dl]:bg-surface">
          <summary className="text-sm text-soft">Evidence</summary>
          <KeyValues values={evidence} />
        </details>
      )}
    </div>
  );
}
