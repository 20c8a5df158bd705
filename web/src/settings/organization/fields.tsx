import type { Schemas } from "@/api/client";
import { formatDayMinute } from "@/lib/time";
import { ShownOnceDialog } from "@/ui/shown-once";
import { ROLES } from "./roles";

export function RoleField({ initial }: { initial: string | null }) {
  return (
    <fieldset>
      <legend className="mb-1 text-sm font-medium text-soft">Role</legend>
      <div className="divide-y rounded-md border">
        {Object.entries(ROLES).map(([role, { label, can }]) => (
          <label key={role} className="flex cursor-pointer items-center gap-2.5 px-2.5 py-1.5 hover:bg-sunken">
            <input
              type="radio"
              name="role"
              value={role}
              defaultChecked={role === initial}
              className="shrink-0 accent-accent-solid"
            />
            <span className="text-sm">
              <span className="block font-medium">{label}</span>
              <span className="text-muted">{can}</span>
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

type LinkProps = { link: Schemas["NewLink"]; email: string | null; onClose: () => void };

export function LinkDialog({ link, email, onClose }: LinkProps) {
  const who = link.mailed ? `It was mailed to ${email}.` : `No mail was sent, so give it to ${email} yourself.`;
  return (
    <ShownOnceDialog
      title="Copy the link"
      description={`${who} It works once, until ${formatDayMinute(link.expires_at)}, and is not shown again.`}
      secret={link.url}
      onClose={onClose}
    />
  );
}
