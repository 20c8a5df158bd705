import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { LogOut, Search } from "lucide-react";
import { api } from "@/api/client";
import { useConsole } from "@/api/console";
import { MOUNT_PATH } from "@/api/mount";
import { MOD_KEY } from "@/lib/hotkeys";
import { Kbd } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import logo from "./logo.svg";
import { useNavigation } from "./navigation";
import { setTheme, THEMES, useTheme } from "./theme";
import { useWaiting, WaitingBadge } from "./waiting";

const ITEM =
  "flex h-7 w-full items-center gap-2 rounded-md px-2 font-medium text-soft hover:bg-pressed/60 hover:text-ink lg:h-6";

const WHO = "min-w-0 flex-1 rounded-md px-2 py-0.5 text-sm";

export function Brand() {
  return (
    <span className="flex flex-1 items-center gap-2 px-1.5 text-lg font-semibold tracking-tight">
      <img src={logo} alt="" className="size-5" />
      Pilothouse
    </span>
  );
}

export function Sidebar({ onSearch, onNavigate }: { onSearch: () => void; onNavigate?: () => void }) {
  const navigation = useNavigation();
  const waiting = useWaiting();
  return (
    <nav aria-label="Main" className="flex h-full flex-col gap-2.5 overflow-y-auto p-2">
      <div className="space-y-1">
        <div className="flex h-11 items-center">
          <Brand />
        </div>
        <button
          type="button"
          onClick={onSearch}
          className="flex h-7 w-full items-center gap-2 rounded-md border bg-surface pr-1 pl-2 text-muted shadow-control hover:text-ink"
        >
          <Search />
          <span className="flex-1 text-left">Jump to…</span>
          <Kbd>{MOD_KEY} K</Kbd>
        </button>
      </div>
      {navigation.map(({ group, pages }) => (
        <div key={group}>
          <p className="px-2 pb-1 text-xs font-medium text-muted">{group}</p>
          {pages.map(({ to, label, icon: Icon }) => (
            <Link
              key={to}
              to={to}
              onClick={onNavigate}
              className={`${ITEM} aria-[current]:bg-pressed aria-[current]:text-ink`}
            >
              <Icon />
              {label}
              {to === "/interactions" && waiting > 0 && <WaitingBadge count={waiting} />}
            </Link>
          ))}
        </div>
      ))}
      <Account onNavigate={onNavigate} />
    </nav>
  );
}

function Who({ name, under }: { name: string | null; under: string | null }) {
  return (
    <>
      <span className="block truncate font-medium text-soft">{name}</span>
      <span className="block truncate text-xs text-muted first-letter:uppercase">{under}</span>
    </>
  );
}

function Account({ onNavigate }: { onNavigate?: () => void }) {
  const { user, member, mode, version, sign_out_path, csrf_token } = useConsole();
  const signOut = useMutation({
    mutationFn: () => api.delete("/api/session", {}),
    onSuccess: () => location.assign(MOUNT_PATH),
  });
  const theme = useTheme();
  const index = THEMES.findIndex(({ value }) => value === theme);
  const [current = THEMES[0], next = THEMES[0]] = [THEMES[index], THEMES[index + 1]];
  return (
    <div className="sticky -bottom-2 -mb-2 mt-auto space-y-1 bg-canvas pt-1 pb-2">
      {sign_out_path && !member && (
        <form method="post" action={sign_out_path}>
          <input type="hidden" name="_method" value="delete" />
          <input type="hidden" name="csrf_token" value={csrf_token} />
          <button type="submit" className={ITEM}>
            <LogOut />
            Sign out
          </button>
        </form>
      )}
      <div className="flex items-center">
        {member ? (
          <>
            <Link to="/settings/account" onClick={onNavigate} className={`${WHO} hover:bg-pressed/60`}>
              <span className="sr-only">Your account: </span>
              <Who name={user} under={member.role === "viewer" ? "viewer, read only" : member.role} />
            </Link>
            <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />
          </>
        ) : (
          <p className={WHO}>
            <Who name={user ?? (mode === "local" ? "Local console" : "Shared console")} under={`Version ${version}`} />
          </p>
        )}
        <IconButton
          icon={current.icon}
          label={`Theme: ${current.label}. Switch to ${next.label}`}
          onClick={() => setTheme(next.value)}
        />
      </div>
    </div>
  );
}
