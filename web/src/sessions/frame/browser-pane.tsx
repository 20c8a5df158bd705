import type { components } from "@/api/schema.gen";

type Props = { recordings: components["schemas"]["RecordingRow"][]; at: number; playing: boolean; speed: number };

export function BrowserPane(_: Props) {
  return null;
}
