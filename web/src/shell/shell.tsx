import { Link, Outlet } from "@tanstack/react-router";
import { FlaskConical, Menu, MessagesSquare, Search } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { sessionEnded } from "@/api/client";
import { useConsole } from "@/api/console";
import { followEvents } from "@/api/live";
import { useHotkeys } from "@/lib/hotkeys";
import { Button, buttonStyle, IconButton } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { CommandPalette } from "./command-palette";
import { SessionEnded } from "./dead-ends";
import { detour } from "./detour";
import { Brand, Sidebar } from "./sidebar";
import { useWaiting, WaitingBadge } from "./waiting";

export function Shell() {
  const info = useConsole();
  const wayBack = detour.use();
  const main = useRef<HTMLElement>(null);
  const [overlay, setOverlay] = useState<"palette" | "navigation" | null>(null);
  const close = () => setOverlay(null);
  const openPalette = () => setOverlay("palette");
  useEffect(() => followEvents(info.live), [info.live]);
  useHotkeys({ "mod+k": overlay === "palette" ? close : openPalette });

  if (sessionEnded.use()) return <SessionEnded signInPath={info.sign_in_path} hasMembers={info.has_members} />;
  return (
    <div className="fixed inset-0 flex max-lg:flex-col">
      <nav aria-label="Shortcuts" className="absolute top-2 left-2 z-50 not-focus-within:sr-only">
        <Button onClick={() => main.current?.focus()}>Skip to the page</Button>
      </nav>
      <div className="w-48 shrink-0 max-lg:hidden">
        <Sidebar onSearch={openPalette} />
      </div>
      <header className="flex h-11 shrink-0 items-center gap-1 px-2 lg:hidden">
        <IconButton icon={Menu} label="Open the menu" onClick={() => setOverlay("navigation")} />
        <Brand />
        <WaitingLink />
        <IconButton icon={Search} label="Search or jump to" onClick={openPalette} />
      </header>
      <main
        ref={main}
        tabIndex={-1}
        className="flex min-h-0 min-w-0 flex-1 flex-col overflow-hidden border-t bg-surface outline-none lg:my-2 lg:mr-2 lg:rounded-lg lg:border lg:shadow-control"
      >
        {info.demo && <DemoBanner />}
        {wayBack}
        <Outlet />
      </main>
      {overlay === "palette" && <CommandPalette onClose={close} />}
      {overlay === "navigation" && (
        <Dialog title="Menu" layout="drawer" onClose={close}>
          <Sidebar onSearch={openPalette} onNavigate={close} />
        </Dialog>
      )}
    </div>
  );
}

/** A narrow screen has no sidebar to carry the count. */
function WaitingLink() {
  const waiting = useWaiting();
  if (!waiting) return null;
  return (
    <Link to="/interactions" className={buttonStyle({ variant: "ghost" })}>
      <MessagesSquare />
      <WaitingBadge count={waiting} />
    </Link>
  );
}

function DemoBanner() {
  return (
    <p className="flex shrink-0 items-center gap-2 border-b bg-accent-wash px-4 py-1 text-sm text-soft">
      <FlaskConical className="text-accent" />
      <span>
        <strong className="font-medium text-accent">Demo.</strong> This traffic is made up.
        <span className="max-sm:hidden">
          {" "}
          Run <code>pilothouse serve</code> for a console of your own.
        </span>
      </span>
    </p>
  );
}
