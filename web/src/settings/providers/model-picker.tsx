export type ModelChoice = { provider: string; model: string };

export function ModelPicker(_: { value: ModelChoice; onChange: (value: ModelChoice) => void; disabled?: boolean }) {
  return null;
}
