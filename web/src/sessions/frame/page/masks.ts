/** A select, or a field for a number or a date, takes no asterisks, so one that was filled would replay as empty. */

const MASK = /^\*+$/;
const STRICT_TYPES = /^(number|date|time|datetime-local|month|week)$/;

/** Shows the value in the field, if it is a mask. */
export function showMask(node: Node | null, value: unknown): void {
  if (typeof value !== "string" || !MASK.test(value)) return;
  // By name, since the recorded page has classes of its own.
  if (node?.nodeName === "SELECT") {
    const select = node as HTMLSelectElement;
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(value));
    select.value = value;
  } else if (node?.nodeName === "INPUT" && STRICT_TYPES.test((node as HTMLInputElement).type)) {
    Object.assign(node, { type: "text", value });
  }
}

/** For the fields that were already filled when a snapshot was taken. */
export function showMasksIn(page: Document | null): void {
  for (const field of page?.querySelectorAll('input[value^="*"], select[value^="*"]') ?? []) {
    showMask(field, field.getAttribute("value"));
  }
}
