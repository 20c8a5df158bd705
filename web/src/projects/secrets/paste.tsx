import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions, CONTROL, FormError } from "@/ui/field";
import { SECRET } from "@/ui/secret";

type Props = { onRead: (read: Schemas["DotenvSecrets"]) => void; onClose: () => void };

/** It is no form, as submitting one would submit the form that it is in too. */
export function PasteDotenv({ onRead, onClose }: Props) {
  const [text, setText] = useState("");
  const read = useMutation({
    mutationFn: () => api.post("/api/projects/read_dotenv", { body: { text } }),
    onSuccess: onRead,
    gcTime: 0,
    meta: { showsOwnError: true },
  });
  return (
    <Dialog layout="wide" title="Paste a .env" description="It fills in the form, and saves nothing." onClose={onClose}>
      {read.error && <FormError error={read.error} />}
      <textarea
        {...SECRET}
        aria-label="The text of a .env file"
        placeholder="STRIPE_SECRET_KEY=sk_test_…"
        rows={10}
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        className={clsx(CONTROL, "block p-2.5 font-mono text-sm")}
      />
      <Actions>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" disabled={!text.trim() || read.isPending} onClick={() => read.mutate()}>
          Fill in
        </Button>
      </Actions>
    </Dialog>
  );
}
