import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Schemas } from "@/api/client";
import { type Search, useUrlState } from "@/lib/search";
import { type Evaluation, scenariosQuery } from "../../queries";
import { isUnderWay, matrixQuery, type Row } from "../queries";

export const NO_FILTERS = { group: undefined, failed: undefined, fault: undefined, q: undefined, rest: undefined };

const NO_MODELS: string[] = [];

/** A run's matrix as the URL filters it. A scenario of the suite that the run lacks is a row with no cells. */
export type Sheet = {
  query: UseQueryResult<unknown>;
  models: string[];
  /** Every row, by group. Rows of no group are under "". */
  groups: Map<string, Row[]>;
  /** The rows that the filters keep, in the order in which they stand. */
  shown: Row[];
  /** How many of the suite's scenarios the run lacks. */
  absent: number;
  find: (key: string) => Row | undefined;
  /** Whether `find` may yet learn of more rows. */
  loading: boolean;
};

const hasFailed = (row: Row): boolean => row.cells.some((cell) => cell && cell.status !== "passed");

function rowOf({ id, key, group, prompt, expectations, enabled }: Schemas["ScenarioRow"]): Row {
  const unrun = { cells: [], cost: null, judge_cost: null, estimated: false };
  return {
    key,
    group,
    prompt: prompt.slice(0, 300),
    expected_tools: expectations.tools,
    scenario_id: id,
    enabled,
    ...unrun,
  };
}

function filtered(groups: Map<string, Row[]>, { group, failed, fault, q = "" }: Search): Row[] {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row: Row) => {
    const text = `${row.key} ${row.prompt} ${row.expected_tools.join(" ")}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (group === undefined ? [...groups.values()].flat() : (groups.get(group) ?? [])).filter(
    (row) =>
      (!failed || hasFailed(row)) &&
      (!fault || row.cells.some((cell) => cell?.fault === fault)) &&
      (!words.length || matches(row)),
  );
}

export function useSheet(evaluation: Evaluation, runId: string | undefined): Sheet {
  const [{ group, failed, fault, q, rest, scenario }] = useUrlState();
  const underWay = evaluation.runs.some((run) => run.id === runId && isUnderWay(run));
  const path = { evaluation_id: evaluation.id, run_id: runId ?? "" };
  const matrix = useQuery({ ...matrixQuery(path, underWay), enabled: !!runId });
  const run = useMemo(() => new Map(matrix.data?.rows.map((row) => [row.key, row])), [matrix.data]);

  const showsSuite = !runId || !!rest;
  const wantsSuite = showsSuite || (!!scenario && !!matrix.data && !run.has(scenario));
  const suite = useQuery({ ...scenariosQuery(evaluation.id), enabled: wantsSuite });
  const others = useMemo(
    () => suite.data?.scenarios.filter(({ key }) => !run.has(key)).map(rowOf) ?? [],
    [suite.data, run],
  );

  const groups = useMemo(
    () => Map.groupBy([...run.values(), ...(showsSuite ? others : [])], (row) => row.group ?? ""),
    [run, others, showsSuite],
  );
  const shown = useMemo(() => filtered(groups, { group, failed, fault, q }), [groups, group, failed, fault, q]);
  const kept = useMemo(() => matrix.data?.rows.filter((row) => row.scenario_id).length, [matrix.data]);
  return {
    query: runId ? matrix : suite,
    models: matrix.data?.models ?? NO_MODELS,
    groups,
    shown,
    absent: kept === undefined ? 0 : evaluation.scenario_count - kept,
    find: (key) => run.get(key) ?? others.find((row) => row.key === key),
    loading: matrix.isLoading || suite.isLoading,
  };
}
