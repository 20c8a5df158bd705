declare global {
  interface JSON {
    rawJSON(text: string): object;
  }
}

const LONG_INTEGER = /(?:^|[:,[\s])-?\d{16}/;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  const rounded = typeof value === "number" && !Number.isSafeInteger(value) && source && /^-?\d+$/.test(source);
  return rounded ? JSON.rawJSON(source) : value;
}

/** Integers too large for a double stay as raw JSON, which `JSON.stringify` writes back digit for digit. */
export function parseJson(text: string): unknown {
  // A reviver makes parsing several times slower, so it runs only when it may be needed.
  return JSON.parse(text, LONG_INTEGER.test(text) ? keepDigits : undefined);
}

/** A value as people read it: JSON is indented, also when it arrives inside a string; other text is left alone. */
export function readable(value: unknown, indent = 2): { text: string; isJson: boolean } {
  if (typeof value !== "string") return { text: JSON.stringify(value ?? null, null, indent), isJson: true };
  if (!/^\s*[[{]/.test(value)) return { text: value, isJson: false };
  try {
    return { text: JSON.stringify(parseJson(value), null, indent), isJson: true };
  } catch {
    return { text: value, isJson: false };
  }
}
