import { Button } from "./button";
import { Snippet } from "./code";
import { Dialog } from "./dialog";
import { Actions } from "./field";
import { SECRET } from "./secret";

type Props = { title: string; description: string; secret: string; label?: string; onClose: () => void };

/** A key, a secret or a link to copy. No recording of the page has it. */
export function ShownOnceDialog({ secret, label, ...dialog }: Props) {
  return (
    <Dialog {...dialog}>
      <div {...SECRET}>
        <Snippet code={secret} label={label ?? dialog.title} />
      </div>
      <Actions>
        <Button variant="primary" onClick={dialog.onClose}>
          Done
        </Button>
      </Actions>
    </Dialog>
  );
}
