import { CircleX, Hand, Keyboard, Link2, Pause, Play, StepBack, StepForward } from "lucide-react";
import { formatDuration, plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { formatMoment, formatUtc } from "@/lib/time";
import { Badge, Kbd } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { CopyButton } from "@/ui/copy-button";
import { Select } from "@/ui/field";
import { Popover } from "@/ui/popover";
import { linkTo } from "./address";
import { formatPlace } from "./axis";
import { type Playback, SPEEDS } from "./playback";

const SKIP_MS = 1000;
const KEYS = {
  "Play or pause": ["Space"],
  "Next or previous entry": ["j", "k"],
  "Next failure": ["e"],
  "Back or on by a second": ["←", "→"],
  "To the start or the end": ["Home", "End"],
  "Slower or faster": ["-", "+"],
  "Back to Sessions": ["Esc"],
};

export function Controls({ playback }: { playback: Playback }) {
  const { failures, takeovers, axis } = playback.reel;
  const playing = playback.playing.use();
  useHotkeys({
    " ": playback.toggle,
    j: playback.next,
    k: playback.previous,
    e: failures.length ? playback.nextFailure : undefined,
    ArrowLeft: () => playback.skip(-SKIP_MS),
    ArrowRight: () => playback.skip(SKIP_MS),
    Home: () => playback.seekPlace(0),
    End: () => playback.seekPlace(Number.POSITIVE_INFINITY),
    "-": () => playback.shiftSpeed(-1),
    "+": () => playback.shiftSpeed(1),
    "=": () => playback.shiftSpeed(1),
  });
  const nextTakeover = () =>
    playback.show(takeovers.find(({ start }) => start > playback.moment.get()) ?? takeovers[0]);
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-1.5 px-4 py-2">
      <div className="flex items-center gap-1">
        <IconButton icon={StepBack} label="Previous entry" onClick={playback.previous} />
        <IconButton
          variant="primary"
          icon={playing ? Pause : Play}
          label={playing ? "Pause" : "Play"}
          onClick={playback.toggle}
        />
        <IconButton icon={StepForward} label="Next entry" onClick={playback.next} />
      </div>
      <Select
        label="Speed"
        value={playback.speed.use()}
        onChange={(event) => playback.speed.set(Number(event.target.value))}
      >
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {speed}×
          </option>
        ))}
      </Select>
      <Clock playback={playback} length={axis.length} />
      <div className="ml-auto flex items-center gap-1">
        {takeovers.length > 0 && (
          <Button variant="ghost" size="sm" icon={Hand} title="Go to the next one" onClick={nextTakeover}>
            {plural(takeovers.length, "takeover")}
          </Button>
        )}
        {failures.length > 0 && (
          <Button variant="ghost" size="sm" icon={CircleX} title="Go to the next one" onClick={playback.nextFailure}>
            {plural(failures.length, "failure")}
          </Button>
        )}
        <CopyButton icon={Link2} label="Copy a link to this moment" text={() => linkTo(playback)} />
        <span className="flex pointer-coarse:hidden max-sm:hidden">
          <Popover label="Keys" trigger={<IconButton size="sm" icon={Keyboard} label="Keys" />}>
            {() => <Keys />}
          </Popover>
        </span>
      </div>
    </div>
  );
}

function Clock({ playback, length }: { playback: Playback; length: number }) {
  const { axis, takeovers } = playback.reel;
  const moment = playback.moment.use();
  const idle = axis.idleAt(moment);
  return (
    <div className="flex items-center gap-3 whitespace-nowrap tabular-nums">
      <span role="timer" aria-label="Position" className="font-medium">
        {formatPlace(axis.placeOf(moment))} <span className="font-normal text-muted">/ {formatPlace(length)}</span>
      </span>
      <span title={formatUtc(moment)} className="text-sm text-muted max-sm:hidden">
        {formatMoment(moment)}
      </span>
      <span className="flex max-md:hidden">
        {idle && <Badge>Skipping {formatDuration(idle.end - idle.start)} idle</Badge>}
        {takeovers.some(({ start, end }) => start <= moment && moment < end) && (
          <Badge tone="warning" icon={Hand}>
            A person has the browser
          </Badge>
        )}
      </span>
    </div>
  );
}

function Keys() {
  return (
    <dl className="space-y-1.5 p-3 text-sm">
      {Object.entries(KEYS).map(([does, keys]) => (
        <div key={does} className="flex items-center justify-between">
          <dt>{does}</dt>
          <dd className="flex gap-1">
            {keys.map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
