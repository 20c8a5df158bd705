import { memo, useMemo } from "react";
import { KeyValues } from "@/ui/key-values";
import { Markdown } from "@/ui/markdown";
import { AsText, BlockView, Contained } from "./block";
import { type OnAnswer, placed, useFirst } from "./frame";
import { type Segment, segmentsOf } from "./segments";

type Props = { text: string; streaming?: boolean; onAnswer?: OnAnswer };

/** A model's text with its generative UI. Without `onAnswer`, forms and choices are disabled. */
export const Reply = memo(function Reply({ text, streaming = false, onAnswer }: Props) {
  const [segments, more] = useFirst(
    useMemo(() => segmentsOf(text, streaming), [text, streaming]),
    60,
  );
  return (
    <div className="space-y-2.5">
      {placed(segments).map(([segment, place]) => (
        <Contained key={place} source={text}>
          <SegmentView segment={segment} onAnswer={streaming ? undefined : onAnswer} />
        </Contained>
      ))}
      {more}
    </div>
  );
});

function SegmentView({ segment, onAnswer }: { segment: Segment; onAnswer?: OnAnswer }) {
  switch (segment.kind) {
    case "prose":
      return <Markdown text={segment.text} />;
    case "values":
      return <KeyValues values={segment.values} />;
    case "broken":
      return <AsText source={segment.text} reason="it is not valid JSON" />;
    case "blocks":
      return <Blocks blocks={segment.blocks} unfinished={segment.unfinished} onAnswer={onAnswer} />;
  }
}

/** What `render_ui` was given: a list of blocks, or anything else that a model made of it. */
export function Blocks({
  blocks,
  unfinished,
  onAnswer,
}: {
  blocks: unknown;
  unfinished?: boolean;
  onAnswer?: OnAnswer;
}) {
  const [shown, more] = useFirst<unknown>(Array.isArray(blocks) ? blocks : [blocks], 50);
  return (
    <div className="@container space-y-2.5">
      {placed(shown).map(([block, place]) => (
        <Contained key={place} source={block}>
          <BlockView given={block} onAnswer={onAnswer} />
        </Contained>
      ))}
      {more}
      {unfinished && (
        <div role="status" aria-label="Drawing" className="animate-shimmer space-y-2.5 rounded-lg border p-3.5">
          <div className="h-3 w-1/3 rounded bg-pressed" />
          <div className="h-12 rounded bg-hover" />
        </div>
      )}
    </div>
  );
}
