import type { RrwebEvent } from "./tape";

type Attributes = Record<string, unknown>;
type Recorded = { tagName?: string; attributes?: Attributes; childNodes?: Recorded[] };
type Changes = { node?: Recorded; adds?: { node: Recorded }[]; attributes?: Recorded[] };

const DROPPED = /^(rel|srcset|srcdoc|http-equiv|autofocus|poster|data|background|on.*)$/i;

function defuseNode({ tagName, attributes = {}, childNodes = [] }: Recorded): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (DROPPED.test(name) || tagName === "base") delete attributes[name];
    else if (/^src$/i.test(name) && value !== null && !String(value).startsWith("data:")) attributes[name] = "data:,";
  }
  // Only an element that was left out has its size recorded.
  if ("rr_width" in attributes) attributes["data-left-out"] = "";
  childNodes.forEach(defuseNode);
}

/** The policy stops every request, but not a connection opened ahead of one, as by `<link rel="preconnect">`. */
export function defuse(event: RrwebEvent): void {
  const { node, adds, attributes } = event.data as Changes;
  if (node) defuseNode(node);
  for (const added of adds ?? []) if (added.node) defuseNode(added.node);
  attributes?.forEach(defuseNode);
}
