import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { api, type Schemas } from "@/api/client";
import { Brand } from "@/shell/sidebar";
import { Button } from "@/ui/button";
import { FormError } from "@/ui/field";
import { Card } from "@/ui/page";

/** What the server writes into the page, since it answers no question of someone who has yet to sign in. */
export type Door = { password: boolean; provider: string | null; hasNoMembers: boolean; problem: string | null };

type FrameProps = { title: string; description?: ReactNode; children: ReactNode };

export function Frame({ title, description, children }: FrameProps) {
  useEffect(() => {
    document.title = `${title} · Pilothouse`;
  }, [title]);
  return (
    <main className="fixed inset-0 overflow-y-auto px-4 pt-[14vh] pb-8">
      <div className="mx-auto max-w-sm space-y-4">
        <Brand />
        <Card padded>
          <div className="space-y-4 p-1">
            <div className="space-y-1 wrap-anywhere">
              <h1 className="text-lg font-semibold">{title}</h1>
              {description && <p className="text-soft">{description}</p>}
            </div>
            {children}
          </div>
        </Card>
      </div>
    </main>
  );
}

export function ProviderButton({ door, wish }: { door: Door; wish: Schemas["ProviderSignIn"] }) {
  const leaving = useMutation({
    mutationFn: () => api.post("/api/session/oidc", { body: wish }),
    onSuccess: ({ url }) => location.assign(url),
    meta: { showsOwnError: true },
  });
  if (!door.provider) return null;
  return (
    <div className="grid gap-3">
      {leaving.error && <FormError error={leaving.error} />}
      <Button
        variant={door.password ? "secondary" : "primary"}
        disabled={leaving.isPending}
        onClick={() => leaving.mutate()}
      >
        Continue with {door.provider}
      </Button>
      {door.password && (
        <p className="flex items-center gap-3 text-sm text-muted before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line">
          or
        </p>
      )}
    </div>
  );
}

export function Submit({ isBusy, children }: { isBusy: boolean; children: ReactNode }) {
  return (
    <div className="grid pt-1">
      <Button type="submit" variant="primary" disabled={isBusy}>
        {children}
      </Button>
    </div>
  );
}
