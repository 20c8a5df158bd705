/** Colour means status, so a feature names a tone and never a colour. */
export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  success: "text-success",
  warning: "text-warning",
  danger: "text-danger",
};

export const TONE_WASH: Record<Tone, string> = {
  neutral: "bg-hover",
  accent: "bg-accent-wash",
  success: "bg-success-wash",
  warning: "bg-warning-wash",
  danger: "bg-danger-wash",
};
