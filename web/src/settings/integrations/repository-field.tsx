import { Field } from "@/ui/field";

export function RepositoryField({ value, onChange }: { value: string; onChange: (name: string) => void }) {
  return <Field label="Repository" value={value} onChange={(event) => onChange(event.target.value)} />;
}
