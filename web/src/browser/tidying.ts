import { record } from "@rrweb/record";

const META = 4;
// An element is two levels of JSON, and a recording takes 512.
const DEEPEST = 240;
const LABELLED_BY_VALUE = /^(button|submit|reset|image|checkbox|radio)$/;

type Node = { id: number; tagName?: string; attributes?: Record<string, unknown>; childNodes?: Node[] };
type Data = { href?: string; node?: Node; adds?: { node: Node }[] };

export function maskValue(value: string, field: HTMLElement): string {
  const { type } = field as HTMLInputElement;
  if (field.localName === "input" && LABELLED_BY_VALUE.test(type)) return value;
  const hidesLength = type === "password" || type === "hidden" || field.hasAttribute("data-rr-is-password");
  return "*".repeat(value && hidesLength ? 8 : value.length);
}

/** Takes out of an event what rrweb's own masking leaves in, and fits it for a player that fetches nothing. */
export function tidy(event: { type: number; data: unknown }) {
  const data = event.data as Data;
  if (event.type === META) data.href = data.href?.replace(/[?#].*/s, "");
  if (data.node) tidyNode(data.node, 0);
  for (const added of data.adds ?? []) tidyNode(added.node, 0);
}

function tidyNode(node: Node, depth: number) {
  if (node.tagName === "input" && node.attributes?.value) {
    // A field that has been emptied still has its first value as an attribute.
    const field = record.mirror.getNode(node.id) as HTMLInputElement | null;
    if (field && !field.value) node.attributes.value = "";
  }
  if (node.tagName === "img" && node.attributes) {
    // The host inlines the file that was chosen. One that is too large for that must still take up its room.
    const image = record.mirror.getNode(node.id) as HTMLImageElement | null;
    if (image?.currentSrc && !("rr_width" in node.attributes)) {
      const size = image.naturalWidth ? { width: String(image.width), height: String(image.height) } : {};
      node.attributes = { ...size, ...node.attributes, src: image.currentSrc };
    }
  }
  if (depth === DEEPEST && node.childNodes) node.childNodes = [];
  for (const child of node.childNodes ?? []) tidyNode(child, depth + 1);
}
