import { useEffect, useState } from "react";
import { useUrlState } from "@/lib/search";
import { Callout } from "@/ui/callout";
import type { Tone } from "@/ui/tone";

const refused = (advice: string): Outcome => ["danger", "Nothing was connected", advice];

type Outcome = [tone: Tone, title: string, advice: string];

const OUTCOMES: Record<string, Outcome> = {
  connected: ["success", "Your GitHub account is connected", "Now choose the repositories that may be used."],
  linked: ["success", "The installation is linked", "Now choose the repositories that may be used."],
  requested: [
    "neutral",
    "An owner of the organization was asked",
    "Nothing is linked yet. Once an owner has approved it on GitHub, that owner links it from this page.",
  ],
  forbidden: refused("It needs the permission manage_github. Ask an administrator of this console for it."),
  denied: refused("It was not authorized on GitHub."),
  not_configured: refused("The settings below are missing or not valid."),
  not_offered: refused("This console has one GitHub App for all its tenants, which its operator registers."),
  invalid_state: refused("This browser did not start that trip to GitHub, or did so over an hour ago. Start again."),
  bad_code: refused("GitHub's code had expired or was already used. Start again."),
  bad_client: refused("GitHub did not accept the client id and secret. Check them in the console's settings."),
  no_installation: refused("GitHub named no installation. Choose Install the GitHub App."),
  not_visible: refused("Your GitHub user cannot see that installation."),
  not_admin: refused("Only the account's owner, or an active admin of the organization, may link its installation."),
  already_linked: refused("That installation is linked to another tenant. Unlink it there first."),
  github_rate_limited: refused("GitHub's rate limit is used up. Try again later."),
};
const FAILED = refused("GitHub could not be reached, or refused. The console's log has its answer.");

/** How a trip to GitHub ended. It leaves the address, so that a reload does not say it again. */
export function TripOutcome() {
  const [search, update] = useUrlState();
  const [code] = useState(search.github ?? search.github_app);
  useEffect(() => {
    if (code) update({ github: undefined, github_app: undefined }, { replace: true });
  }, [code, update]);
  if (!code) return null;
  const [tone, title, advice] = (Object.hasOwn(OUTCOMES, code) && OUTCOMES[code]) || FAILED;
  return (
    <div role="status">
      <Callout tone={tone} title={title}>
        <p className="text-sm">{advice}</p>
      </Callout>
    </div>
  );
}
