/** A sentence from the server, which puts commands between backticks. */
export function ServerMessage({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: a piece's place is its identity
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}
