import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_TEXT, TONE_WASH, type Tone } from "./tone";

const ICONS = { neutral: Info, accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Callout({ tone, title, children }: { tone: Tone; title: ReactNode; children?: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div
      className={clsx("flex gap-2.5 rounded-lg border border-current/15 px-3 py-2.5", TONE_WASH[tone], TONE_TEXT[tone])}
    >
      <Icon className="mt-0.75" />
      <div className="min-w-0 flex-1 space-y-1.5 text-soft wrap-anywhere">
        <p className="font-medium text-ink">{title}</p>
        {children}
      </div>
    </div>
  );
}
