import { formatCount, plural } from "@/lib/format";

const UNITS = ["B", "kB", "MB", "GB", "TB"];

/** In thousands, as the limit is. */
export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), UNITS.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${UNITS[power]}`;
}

function counted(name: string, count: number): string {
  if (name === "memories") return count === 1 ? "1 memory" : `${formatCount(count)} memories`;
  return plural(count, name.replace("_", " ").slice(0, -1));
}

/** Such as "3 traces and 1 run". Empty if every count is 0. */
export const listCounts = (counts: Record<string, number>): string =>
  new Intl.ListFormat("en-GB").format(
    Object.entries(counts).flatMap(([name, count]) => (count ? [counted(name, count)] : [])),
  );
