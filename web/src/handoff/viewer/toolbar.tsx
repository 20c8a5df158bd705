import clsx from "clsx";
import { ArrowLeft, Globe, Keyboard, Lock, Maximize2, RotateCw, X } from "lucide-react";
import { Kbd } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import type { Tab } from "../sdk";
import { takesInput } from "./screen";
import type { Session } from "./session";

type Props = { session: Session; onKeyboard: () => void; onFullScreen: () => void };

export function Toolbar({ session, onKeyboard, onFullScreen }: Props) {
  const { status, has, may, command, isLive } = session;
  const tabs = status?.tabs ?? [];
  return (
    <div className="shrink-0 border-b bg-sunken">
      {isLive && tabs.length > 1 && (
        <ul aria-label="Tabs" className="flex gap-1 overflow-x-auto px-2 pt-1.5">
          {tabs.map((tab) => (
            <TabItem key={tab.id} tab={tab} session={session} />
          ))}
        </ul>
      )}
      <div className="flex h-8.75 items-center gap-1 px-2">
        {has("go_back") && (
          <IconButton
            size="sm"
            icon={ArrowLeft}
            label="Back"
            disabled={!may("go_back")}
            onClick={() => command((browser) => browser.goBack())}
          />
        )}
        {has("reload") && (
          <IconButton
            size="sm"
            icon={RotateCw}
            label="Reload the page"
            disabled={!may("reload")}
            onClick={() => command((browser) => browser.reload())}
          />
        )}
        <Address url={status?.url ?? ""} />
        <p className="hidden items-center gap-1 px-1 text-xs text-muted sm:pointer-fine:group-has-[textarea:focus:read-write]/viewer:flex">
          Keys go to the page. <Kbd>Esc</Kbd> twice leaves it.
        </p>
        {takesInput(session) && (
          <span className="hidden any-pointer-coarse:flex">
            <IconButton icon={Keyboard} label="Show the keyboard" onClick={onKeyboard} />
          </span>
        )}
        {document.fullscreenEnabled && (
          <IconButton size="sm" icon={Maximize2} label="Full screen" onClick={onFullScreen} />
        )}
      </div>
    </div>
  );
}

/** The host stands out and is never cut short by the path, as a person may be about to type a password there. */
function Address({ url }: { url: string }) {
  const parsed = URL.parse(url);
  const Icon = parsed?.protocol === "https:" ? Lock : Globe;
  return (
    <p
      title={url}
      className="flex h-6 min-w-0 flex-1 items-center overflow-hidden rounded-md border bg-surface px-2 text-sm text-muted"
    >
      <Icon className="mr-1.5 size-3" />
      <span className="shrink-0 text-ink">{parsed?.host}</span>
      <span className="truncate">{parsed?.host ? parsed.pathname + parsed.search : url}</span>
    </p>
  );
}

function TabItem({ tab, session: { may, command } }: { tab: Tab; session: Session }) {
  const name = tab.title || tab.url;
  return (
    <li
      className={clsx(
        "flex h-7 max-w-52 min-w-24 items-center rounded-md border pr-0.5 text-sm",
        tab.current ? "border-line-strong bg-raised font-medium shadow-control" : "border-transparent text-muted",
      )}
    >
      <button
        type="button"
        title={tab.url}
        aria-current={tab.current}
        disabled={!may("select_tab")}
        onClick={() => command((browser) => browser.selectTab(tab.id))}
        className="h-full min-w-0 flex-1 truncate rounded-md px-2 text-left enabled:hover:text-ink"
      >
        {name}
      </button>
      {may("close_tab") && (
        <IconButton
          size="sm"
          icon={X}
          label={`Close ${name}`}
          onClick={() => command((browser) => browser.closeTab(tab.id))}
        />
      )}
    </li>
  );
}
