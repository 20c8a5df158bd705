import { type KeyboardEvent, useState } from "react";
import { Button } from "@/ui/button";
import { Field } from "@/ui/field";

type Props = { label: string; placeholder?: string; action: string; isBusy: boolean; onEnter: (value: string) => void };

/** One masked value and its button. It is no form, as it sits inside the forms that need the connection. */
export function SecretEntry({ label, placeholder, action, isBusy, onEnter }: Props) {
  const [value, setValue] = useState("");
  const canSend = Boolean(value.trim()) && !isBusy;
  const send = () => {
    if (!canSend) return;
    setValue("");
    onEnter(value);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    send();
  };
  return (
    <div className="flex max-w-xl items-end gap-2">
      <div className="min-w-0 flex-1">
        <Field
          label={label}
          type="password"
          autoComplete="new-password"
          placeholder={placeholder}
          value={value}
          onChange={(event) => setValue(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <span className="flex h-8 items-center">
        <Button disabled={!canSend} onClick={send}>
          {action}
        </Button>
      </span>
    </div>
  );
}
