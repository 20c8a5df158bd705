export type Line = {
  kind: "same" | "added" | "removed" | "hunk" | "note";
  text: string;
  before?: number;
  after?: number;
  /** The stretch of the text that differs from the line it replaces, or is replaced by. */
  changed?: [number, number];
};

export type FileDiff = {
  path: string;
  status: "added" | "modified" | "deleted";
  lines: Line[];
  additions: number;
  deletions: number;
};

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const MODES: Record<string, string> = { "100755": "executable", "100644": "a plain file", "120000": "a symlink" };

/** Git writes the name twice, so it is the second half. */
function pathIn(header: string): string {
  const name = header.slice(Math.ceil(header.length / 2));
  return name.startsWith('"') ? `"${name.slice(3)}` : name.slice(2);
}

function noteFor(line: string): string | undefined {
  if (line.startsWith("Binary files ")) return "A binary file";
  if (line.startsWith("\\")) return "No newline at the end of the file";
  if (line.startsWith("Left out: ")) return line;
  const [, isNew, mode = ""] = /^new (file )?mode (\d+)/.exec(line) ?? [];
  return MODES[mode] && !(isNew && mode === "100644") ? `It is ${isNew ? "" : "now "}${MODES[mode]}` : undefined;
}

/** Reads a diff in git's format, which may be cut off anywhere. */
export function parseDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of diff.split("\n")) {
    const [file, text, hunk] = [files.at(-1), line.slice(1), HUNK.exec(line)];
    if (line.startsWith("diff --git ")) {
      files.push({ path: pathIn(line.slice(11)), status: "modified", lines: [], additions: 0, deletions: 0 });
      inHunk = false;
    } else if (!file) continue;
    else if (hunk) {
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      file.lines.push({ kind: "hunk", text: line });
    } else if (inHunk && line[0] === "+") {
      file.additions++;
      file.lines.push({ kind: "added", text, after: after++ });
    } else if (inHunk && line[0] === "-") {
      file.deletions++;
      file.lines.push({ kind: "removed", text, before: before++ });
    } else if (inHunk && line[0] === " ") {
      file.lines.push({ kind: "same", text, before: before++, after: after++ });
    } else {
      if (line.startsWith("new file ")) file.status = "added";
      if (line.startsWith("deleted file ")) file.status = "deleted";
      const note = noteFor(line);
      if (note) file.lines.push({ kind: "note", text: note });
    }
  }
  for (const file of files) markChanges(file.lines);
  return files;
}

/** Where some lines are replaced by as many others, each is compared with the one in its place. */
function markChanges(lines: Line[]): void {
  const endOf = (start: number, kind: Line["kind"]) => {
    let end = start;
    while (lines[end]?.kind === kind) end++;
    return end;
  };
  for (let start = 0; start < lines.length; ) {
    const middle = endOf(start, "removed");
    const end = endOf(middle, "added");
    if (middle - start === end - middle) {
      for (let at = start; at < middle; at++) markPair(lines[at] as Line, lines[at + middle - start] as Line);
    }
    start = Math.max(end, start + 1);
  }
}

function markPair(removed: Line, added: Line): void {
  const [a = [], b = []] = [removed, added].map(({ text }) => text.match(/[\p{L}\p{N}_]+|./gsu) ?? []);
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, ending] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  if (!(start + ending).trim()) return;
  for (const line of [removed, added]) line.changed = [start.length, line.text.length - ending.length];
}
