const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;

/** Splits at spaces outside quotes. Nothing else is special, as no shell will read it. */
export const wordsOf = (line: string): string[] => (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2"));

export const lineOf = (words: string[]): string =>
  words.map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
