import { createRoot } from "react-dom/client";
import { TooltipProvider } from "@/ui/tooltip";
import type { Grant } from "../sdk";
import { recall, remember } from "../storage";
import { Viewer } from "../viewer/viewer";

const LABELS = { interrupt: "Interrupt", resume: "Resume" };
const NO_TOKEN = {
  title: "This link is not complete",
  message: "Open the grant's whole `embed_url`, with the part after #.",
};

const element = document.getElementById("root") as HTMLElement;
const root = createRoot(element);

/** The token moves from the address, where it could be seen and copied, to this tab's storage. */
function takeGrant(): Grant | undefined {
  const key = `token.${location.pathname}`;
  const token = new URLSearchParams(location.hash.slice(1)).get("token") || recall(key) || history.state?.token;
  // A browser that blocks third-party cookies denies a frame its storage, but keeps this across a reload.
  history.replaceState({ token }, "", location.pathname);
  if (!token) return;
  remember(key, token);
  const beside = (name: string) => new URL(`../${name}`, location.href).href;
  const transport = element.dataset.transport as Grant["transport"];
  return { token, transport, control_url: beside("control"), stream_url: beside("stream").replace(/^http/, "ws") };
}

function show() {
  const grant = takeGrant();
  root.render(
    <TooltipProvider delayDuration={300}>
      <h1 className="sr-only">Live browser</h1>
      <Viewer grant={grant} problem={grant ? undefined : NO_TOKEN} labels={LABELS} />
    </TooltipProvider>,
  );
}

show();
// Setting the same link again loads nothing, and only brings the fragment back.
addEventListener("hashchange", show);
