import { useState } from "react";
import type { Schemas } from "@/api/client";
import { renamed, useCatalog } from "../editor/catalog";
import { useSuitePreview } from "../editor/queries";
import { fieldsOf, type Terms } from "../editor/terms";

type Edits = Partial<Terms & { name: string }>;

const START = { trials: 1, sample_size: 20, max_cost: null, live_tools: [], stubbed_tools: [] };

/** Edits lie over what the pasted suite says of itself: its name, criteria and judge. */
export function useDraft(agentId: string) {
  const [text, setText] = useState("");
  const [productionOnly, setProductionOnly] = useState(false);
  const [edits, setEdits] = useState<Edits>({});
  const [modelsWereReplayed, setModelsWereReplayed] = useState(true);
  const suite = useSuitePreview(text, productionOnly);
  const catalog = useCatalog(agentId);
  // A text that cannot be read for a moment does not take back what the one before it said.
  const [preview, setPreview] = useState(suite.preview);
  if (suite.preview && suite.preview !== preview) setPreview(suite.preview);

  const replayed = text.trim() !== "";
  const models = edits.compare_models ?? [];
  const judge_kind = edits.judge_kind ?? preview?.judge_kind ?? "rules";
  const form = {
    ...START,
    name: preview?.name ?? "",
    judge_kind,
    judge_model: preview?.judge_model ?? null,
    threshold: preview?.threshold ?? null,
    criteria: preview?.criteria ?? (judge_kind === "judge_defined" ? [] : (preview?.default_criteria ?? [])),
    ...edits,
    compare_models: replayed === modelsWereReplayed ? models : renamed(models, catalog, replayed),
  };

  function edit(more: Edits) {
    if (more.compare_models) setModelsWereReplayed(replayed);
    setEdits((now) => ({ ...now, ...more }));
  }

  const fields: Schemas["NewEvaluation"] = {
    ...fieldsOf(form),
    ...(replayed ? { scenarios_text: text, include_production_only: productionOnly } : { trials: 1 }),
    agent_id: agentId,
    judge_model: judge_kind === "rules" ? null : form.judge_model,
  };
  const touched = replayed || Object.keys(edits).length > 0;
  return { form, edit, text, setText, productionOnly, setProductionOnly, suite, replayed, fields, touched };
}
