import { CheckField, Field } from "@/ui/field";

export function NewPasswordField({ label }: { label: string }) {
  return (
    <Field
      label={label}
      hint="At least 12 characters. A few unrelated words make a good one."
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={12}
      required
    />
  );
}

export function KeepKeysField() {
  return (
    <div className="space-y-1">
      <CheckField name="keep_keys">Keep my API keys</CheckField>
      <p className="text-sm text-muted">Otherwise they are revoked, except those that only send traces.</p>
    </div>
  );
}
