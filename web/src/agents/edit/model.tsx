import type { ChangeEvent } from "react";
import { ModelPicker } from "@/settings/providers/model-picker";
import { Field, Select } from "@/ui/field";
import { Section } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { TextBox } from "@/ui/text-box";
import { type Editor, type Form, schemaProblem } from "./form";

export function ModelChoice({ form: { provider, model }, edit, locked }: Editor) {
  return <ModelPicker value={{ provider, model }} onChange={edit} disabled={locked("model")} />;
}

const SETTINGS = [
  { name: "temperature", label: "Temperature", min: 0, max: 2, step: 0.1, hint: "0 to 2. Higher is more varied." },
  { name: "top_p", label: "Top p", min: 0, max: 1, step: 0.05, hint: "0 to 1. Lower is more focused." },
  { name: "max_tokens", label: "Max tokens", min: 1, step: 1, hint: "For each reply." },
] as const;

const LIMITS = [
  { name: "max_turns", label: "Turns", min: 1, step: 1, hint: "Model calls." },
  { name: "max_seconds", label: "Seconds", min: 0, step: "any", hint: "Not counting waits for a person." },
  { name: "max_cost", label: "Cost", min: 0, step: "any", hint: "In US dollars." },
] as const;

const numberIn = ({ target }: ChangeEvent<HTMLInputElement>) => (target.value ? target.valueAsNumber : undefined);

export function SettingsFields({ form, edit, locked }: Editor) {
  const settings = form.model_config;
  const set = (changes: Form["model_config"]) => edit({ model_config: { ...settings, ...changes } });
  return (
    <>
      <div className="grid gap-3 sm:grid-cols-3">
        {SETTINGS.map(({ name, ...field }) => (
          <Field
            key={name}
            {...field}
            type="number"
            placeholder="The model’s default"
            value={settings[name] ?? ""}
            readOnly={locked("model_config")}
            onChange={(event) => set({ [name]: numberIn(event) })}
          />
        ))}
      </div>
      <p className="text-sm text-muted">
        Anthropic’s models and OpenAI’s reasoning models take no temperature or top p, so their calls leave both out.
      </p>
      {(form.provider === "openai" || settings.api) && (
        <div className="flex items-center gap-2 text-sm font-medium text-soft">
          <span aria-hidden>OpenAI API</span>
          <Select
            label="OpenAI API"
            value={settings.api ?? ""}
            disabled={locked("model_config")}
            onChange={({ target }) => set({ api: (target.value || undefined) as typeof settings.api })}
          >
            <option value="">Automatic</option>
            <option value="responses">Responses</option>
            <option value="chat">Chat Completions</option>
          </Select>
        </div>
      )}
    </>
  );
}

const FORMATS = [
  { value: "text", label: "Text" },
  { value: "json_object", label: "Any JSON" },
  { value: "json_schema", label: "JSON Schema" },
] as const;

const FIRST_SCHEMA = JSON.stringify(
  { type: "object", properties: { answer: { type: "string" } }, required: ["answer"], additionalProperties: false },
  null,
  2,
);

export function FormatSection({ form, edit, locked }: Editor) {
  const format = form.response_format;
  const problem = schemaProblem(format.schema);
  function choose(type: typeof format.type) {
    // An example that nobody edited goes again, so that a look at this choice leaves no change behind.
    const untouched = format.schema === FIRST_SCHEMA ? "" : format.schema;
    edit({
      response_format: { ...format, type, schema: type === "json_schema" ? format.schema || FIRST_SCHEMA : untouched },
    });
  }
  return (
    <Section title="Response format" description="The shape of the final reply, for a program that reads it.">
      <fieldset disabled={locked("response_format")}>
        <Segmented label="Response format" value={format.type} options={FORMATS} onChange={choose} />
      </fieldset>
      {format.type === "json_object" && (
        <p className="text-sm text-muted">Say in the instructions that the reply is JSON: some providers insist.</p>
      )}
      {format.type === "json_schema" && (
        <TextBox
          code
          tall
          label="Schema"
          hint={problem}
          aria-invalid={problem !== undefined}
          value={format.schema}
          readOnly={locked("response_format")}
          onChange={({ target }) => edit({ response_format: { ...format, schema: target.value } })}
        />
      )}
    </Section>
  );
}

export function LimitsSection({ form, edit, locked }: Editor) {
  return (
    <Section title="Limits" description="A run that passes one of these stops, and says which.">
      <div className="grid gap-3 sm:grid-cols-3">
        {LIMITS.map(({ name, ...field }) => (
          <Field
            key={name}
            {...field}
            type="number"
            placeholder="The console’s limit"
            value={form.limits[name] ?? ""}
            readOnly={locked("limits")}
            onChange={(event) => edit({ limits: { ...form.limits, [name]: numberIn(event) } })}
          />
        ))}
      </div>
    </Section>
  );
}
