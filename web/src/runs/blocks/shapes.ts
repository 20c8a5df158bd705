import type { Tone } from "@/ui/tone";

type Fields = Record<string, unknown>;

/** Says what is wrong with a block, which then shows as text. */
export class Malformed extends Error {}

export const isRecord = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const LONGEST_LABEL = 2000;
const LARGEST = 1e100;
const MOST = { fields: 100, options: 500, columns: 60, series: 10, points: 5000 };
const FIGURE = /^([-+−]?)[$€£¥]?\s?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[-+]?\d+)?)\s?%?$/i;

const own = (record: Fields, key: string) => (Object.hasOwn(record, key) ? record[key] : undefined);

/** Any value as words. Whatever a model writes in a field, React gets only text. */
const words = (value: unknown): string =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);

function label(value: unknown): string {
  const text = words(value);
  return text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text;
}

/** A number, also one written as "$1,200.50" or "12%". */
export function figure(value: unknown): number | null {
  const [, sign, digits] = FIGURE.exec(words(value).trim().slice(0, 200)) ?? [];
  const number = Number(digits?.replaceAll(",", "") || Number.NaN);
  return number < LARGEST ? (sign && sign !== "+" ? -number : number) : null;
}

function list(value: unknown, name: string, most = Number.POSITIVE_INFINITY): unknown[] {
  if (!Array.isArray(value) || !value.length) throw new Malformed(`its ${name} must be a list with something in it`);
  if (value.length > most) throw new Malformed(`it has more than ${most} ${name}`);
  return value;
}

function record(value: unknown, name: string): Fields {
  if (!isRecord(value)) throw new Malformed(`each of its ${name} must be an object`);
  return value;
}

function needed(text: string, name: string): string {
  if (!text.trim()) throw new Malformed(`it has no ${name}`);
  return text;
}

const among = <T extends string>(value: unknown, known: readonly T[]): T | undefined =>
  known.find((each) => each === words(value).trim().toLowerCase());

const TONES = new Map<string, Tone>([
  ["positive", "success"],
  ["success", "success"],
  ["negative", "danger"],
  ["danger", "danger"],
  ["error", "danger"],
  ["warning", "warning"],
  ["info", "accent"],
  ["neutral", "neutral"],
]);
const tone = (value: unknown) => TONES.get(words(value).toLowerCase());

function options(value: unknown) {
  return list(value, "options", MOST.options).map((option) => {
    const { label: shown, value: sent } = isRecord(option) ? option : { label: option, value: option };
    return { label: needed(label(shown ?? sent), "text for an option"), value: label(sent ?? shown) };
  });
}

function stat(given: Fields) {
  const shown = typeof given.value === "number" && Math.abs(given.value) >= 10_000;
  const value = shown ? (given.value as number).toLocaleString("en-US") : label(given.value);
  return {
    label: label(given.label),
    value: needed(value, "value"),
    delta: label(given.delta),
    tone: tone(given.tone),
  };
}

function table(given: Fields) {
  if (!Array.isArray(given.rows)) throw new Malformed("its rows must be a list");
  const first: unknown = given.rows[0];
  const columns = list(given.columns ?? (isRecord(first) && Object.keys(first)), "columns", MOST.columns).map((each) =>
    isRecord(each)
      ? { key: words(each.key ?? each.name ?? each.label), label: label(each.label ?? each.name ?? each.key) }
      : { key: words(each), label: label(each) },
  );
  const rows = given.rows.map((row) => {
    if (Array.isArray(row) && row.length > columns.length) throw new Malformed("a row is longer than its columns");
    if (Array.isArray(row)) return columns.map((_, index) => label(row[index]));
    const cells = record(row, "rows");
    return columns.map(({ key }) => label(own(cells, key) ?? own(cells, key.toLowerCase().replaceAll(" ", "_"))));
  });
  return { title: label(given.title), columns: columns.map((column) => column.label), rows };
}

function chart(given: Fields) {
  const kind = among(given.chart ?? "bar", ["bar", "line", "area", "pie"]);
  if (!kind) throw new Malformed("its chart must be bar, line, area or pie");
  const data = list(given.data, "data", MOST.points).map((row) => record(row, "data"));
  const keys = Object.keys(data[0] ?? {});
  const x = words(given.x ?? keys[0]);
  const wanted = given.series ?? keys.filter((key) => key !== x && figure(data[0]?.[key]) !== null);
  const series = list([wanted].flat(), "series", MOST.series).map((each) => {
    const key = words(isRecord(each) ? (each.key ?? each.name) : each);
    return { name: label((isRecord(each) && each.label) || key), values: data.map((row) => figure(own(row, key))) };
  });
  const drawn = (kind === "pie" ? series.slice(0, 1) : series).flatMap((each) => each.values);
  if (drawn.every((value) => value === null)) throw new Malformed("its data holds no number under its series");
  if (kind === "pie" && (drawn.some((value) => (value ?? 0) < 0) || !drawn.some(Boolean))) {
    throw new Malformed("a pie needs values above zero");
  }
  const labels = data.map((row, index) => label(own(row, x) ?? index + 1));
  return { kind, title: label(given.title), x: label(x), labels, series };
}

function field(given: Fields) {
  const type = among(given.type, ["textarea", "number", "select", "checkbox"]) ?? ("text" as const);
  return {
    type,
    label: needed(label(given.label || given.name), "name for a field"),
    placeholder: label(given.placeholder),
    required: given.required === true || given.required === "true",
    options: type === "select" ? options(given.options) : [],
  };
}

function progress(given: Fields) {
  const value = figure(given.value);
  if (value === null) throw new Malformed("its value must be a number from 0 to 100");
  return { label: label(given.label), value };
}

function card(given: Fields) {
  const { title, body, image_url, footer } = given;
  const shown = { title: label(title), body: words(body), imageUrl: words(image_url), footer: label(footer) };
  needed(Object.values(shown).join(""), "title or body");
  return shown;
}

function callout(given: Fields) {
  const [title, body] = [label(given.title), words(given.body)];
  needed(title + body, "title or body");
  return { tone: tone(given.tone) ?? "accent", title, body };
}

const READERS = {
  card,
  stat,
  stats: (given: Fields) => ({ items: list(given.items, "items").map((item) => stat(record(item, "items"))) }),
  table,
  chart,
  list: (given: Fields) => ({
    title: label(given.title),
    items: list(given.items, "items").map((item) =>
      label(isRecord(item) ? Object.values(item).map(words).join(" · ") : item),
    ),
    ordered: given.ordered === true,
  }),
  progress,
  form: (given: Fields) => ({
    title: label(given.title),
    submit: label(given.submit).trim() || "Send",
    fields: list(given.fields, "fields", MOST.fields).map((each) => field(record(each, "fields"))),
  }),
  choices: (given: Fields) => ({ prompt: label(given.prompt), options: options(given.options) }),
  image: (given: Fields) => ({
    url: needed(words(given.url), "url"),
    alt: label(given.alt),
    caption: label(given.caption),
  }),
  callout,
  code: (given: Fields) => ({ language: label(given.language), code: needed(words(given.code), "code") }),
};

type Type = keyof typeof READERS;
export type Shape<T extends Type> = ReturnType<(typeof READERS)[T]>;
export type Block = { [T in Type]: { type: T } & Shape<T> }[Type];

/** Throws Malformed. */
export function readBlock(given: unknown): Block {
  if (!isRecord(given)) throw new Malformed("a block must be an object");
  const type = among(given.type, Object.keys(READERS) as Type[]);
  if (!type) throw new Malformed(given.type ? "its type is not known" : "it has no type");
  return { type, ...READERS[type](given) } as Block;
}
