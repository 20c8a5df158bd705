import type { ReactNode } from "react";
import { Snippet } from "@/ui/code";
import { Card } from "@/ui/page";

type Props = { callbackUrl: string; settings: string[]; children: ReactNode };

/** What to register on GitHub, and which of the console's settings are still missing. */
export function Setup({ callbackUrl, settings, children }: Props) {
  return (
    <Card padded>
      <div className="space-y-2 text-soft">
        <p>{children}</p>
        <Snippet code={callbackUrl} label="Copy the callback URL" />
        <p>Then set these, and restart the console:</p>
        <Snippet
          code={settings.map((name) => `PILOTHOUSE_${name.toUpperCase()}=`).join("\n")}
          label="Copy the variables"
        />
      </div>
    </Card>
  );
}
