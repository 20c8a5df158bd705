import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@/api/client";
import type { Search } from "@/lib/search";
import { Field, Form, Submit } from "@/ui/field";
import { Picker } from "@/ui/picker";
import { facetsQuery } from "../queries";
import type { ActiveFilter, FilterField } from "./fields";

type Props = { field: FilterField; current?: ActiveFilter; onApply: (changes: Search) => void };

/** Asks for one filter's value, in the way that suits the field. */
export function FilterEditor({ field, current, onApply }: Props) {
  const choice = (value: string, label = value) => ({
    label,
    chosen: value === current?.value,
    onPick: () => onApply({ [field.key]: value }),
  });

  if (field.kind === "facet") return <FacetPicker label={field.label} facet={field.facet} choice={choice} />;
  if (field.kind === "choice") {
    return (
      <Picker
        label={field.label}
        choices={Object.entries(field.choices).map(([value, label]) => choice(value, label))}
      />
    );
  }

  function apply(values: FormData) {
    const key = field.key + String(values.get("name") ?? "").trim();
    onApply({ ...(current && { [current.key]: undefined }), [key]: String(values.get("value")).trim() });
  }

  const value = { name: "value", required: true, defaultValue: current?.value };
  return (
    <div className="p-3">
      <Form onSubmit={apply}>
        {field.kind === "text" && <Field label={field.label} autoFocus {...value} />}
        {field.kind === "number" && (
          <Field label={field.label} hint={`In ${field.unit}`} type="number" min={0} autoFocus {...value} />
        )}
        {field.kind === "pair" && (
          <>
            <Field
              label={field.name}
              name="name"
              required
              autoFocus
              placeholder={field.example}
              defaultValue={current?.name}
            />
            <Field label="Value" {...value} />
          </>
        )}
        <Submit>Apply</Submit>
      </Form>
    </div>
  );
}

type FacetProps = {
  label: string;
  facet: keyof Schemas["Facets"];
  choice: (value: string, label?: string) => { label: string; onPick: () => void };
};

function FacetPicker({ label, facet, choice }: FacetProps) {
  const { data, error } = useQuery(facetsQuery);
  const values = data?.[facet] ?? [];
  return (
    <Picker
      label={label}
      choices={values.map((value) => choice(value))}
      fromText={(text) => (values.includes(text) ? [] : [choice(text, `Use “${text}”`)])}
      empty={data ? "No trace has named one yet" : (error?.message ?? "Loading…")}
    />
  );
}
