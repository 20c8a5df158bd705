export function Reply(_: { text: string; onAnswer?: (message: string) => void }) {
  return null;
}

export function Blocks(_: { blocks: unknown; onAnswer?: (message: string) => void }) {
  return null;
}
