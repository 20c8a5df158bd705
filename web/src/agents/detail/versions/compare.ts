export type Stretch = { kind: "same" | "removed" | "added"; items: string[] };

// Past this many pairs the page would stall, so the differing middle shows as replaced whole.
const MOST_PAIRS = 4_000_000;

/** Turns `before` into `after`, keeping a longest common subsequence. Within a change, removals come first. */
export function compare(before: string[], after: string[]): Stretch[] {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [a, b] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];

  const stretches: Stretch[] = [];
  function add(kind: Stretch["kind"], items: string[]) {
    const last = stretches.at(-1);
    if (last?.kind === kind) last.items = last.items.concat(items);
    else if (items.length) stretches.push({ kind, items });
  }
  add("same", before.slice(0, head));
  let [i, j] = [0, 0];
  for (const [x, y] of [...commonPlaces(a, b), [a.length, b.length] as const]) {
    add("removed", a.slice(i, x));
    add("added", b.slice(j, y));
    add("same", a.slice(x, x + 1));
    [i, j] = [x + 1, y + 1];
  }
  add("same", before.slice(before.length - tail));
  return stretches;
}

function commonPlaces(a: string[], b: string[]): [number, number][] {
  if (a.length * b.length > MOST_PAIRS) return [];
  const width = b.length + 1;
  const lengths = new Uint16Array((a.length + 1) * width);
  const from = (i: number, j: number) => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = a[i] === b[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }
  const places: [number, number][] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) places.push([i++, j++]);
    else if (from(i + 1, j) >= from(i, j + 1)) i++;
    else j++;
  }
  return places;
}
