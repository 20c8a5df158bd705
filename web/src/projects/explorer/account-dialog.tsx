import { Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { type SignIn, useSetAccount } from "./queries";

const PURPOSE =
  "One that the app's seeds create. The console types it into the login form, and no model sees the password.";
const SELECTORS = [
  ["login_field", "Login field", "#username"],
  ["password_field", "Password field", "#password"],
  ["submit_field", "Submit button", "button[type=submit]"],
] as const;

type Props = { projectId: string; saved: SignIn; onSaved: () => void; onClose: () => void };

export function AccountDialog({ projectId, saved, onSaved, onClose }: Props) {
  const save = useSetAccount(projectId);
  const submit = (values: FormData) => {
    const text = (name: string) => String(values.get(name));
    const selectors = Object.fromEntries(SELECTORS.map(([name]) => [name, text(name)]));
    const account = { login_url: text("login_url"), login: text("login"), password: text("password") };
    save.mutate({ ...account, ...selectors }, { onSuccess: onSaved });
  };
  return (
    <Dialog title="Sign in with an account" description={PURPOSE} onClose={onClose}>
      <Form onSubmit={submit} error={save.error}>
        <Field label="Login URL" name="login_url" defaultValue={saved.login_url ?? ""} placeholder="/login" required />
        <Field label="Login" name="login" defaultValue={saved.login ?? ""} required />
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          required={!saved.password_set}
          hint={
            saved.password_set
              ? "Leave it blank to keep the saved one."
              : "One of 8 characters or more is masked in logs."
          }
        />
        <details open={SELECTORS.some(([name]) => saved[name])} className="space-y-3">
          <summary className="w-fit cursor-pointer text-sm text-soft">
            CSS selectors, if the fields are not found
          </summary>
          {SELECTORS.map(([name, label, example]) => (
            <Field key={name} label={label} name={name} defaultValue={saved[name] ?? ""} placeholder={example} />
          ))}
        </details>
        <Submit disabled={save.isPending} onCancel={onClose}>
          Save account
        </Submit>
      </Form>
    </Dialog>
  );
}
