import { clamp, countUpTo } from "@/lib/collections";

const IDLE_AFTER_MS = 10_000;
const IDLE_PLAYS_MS = 1000;

export type Stretch = { start: number; end: number };

/** A stretch of the clock, and the place in the replay at which it begins. */
type Piece = Stretch & { place: number; idle: boolean };

const playsFor = (piece: Piece) => (piece.idle ? IDLE_PLAYS_MS : piece.end - piece.start);

function piecesOf(busy: readonly Stretch[]): Piece[] {
  const pieces: Piece[] = [];
  for (const { start, end } of busy.toSorted((a, b) => a.start - b.start)) {
    const last = pieces.at(-1);
    if (!last) pieces.push({ start, end, place: 0, idle: false });
    else if (start - last.end <= IDLE_AFTER_MS) last.end = Math.max(last.end, end);
    else {
      const place = last.place + playsFor(last);
      pieces.push({ start: last.end, end: start, place, idle: true });
      pieces.push({ start, end, place: place + IDLE_PLAYS_MS, idle: false });
    }
  }
  return pieces;
}

/** Maps between moments (milliseconds since 1970) and places (milliseconds of replay). `busy` is not empty. */
export function axisOf(busy: readonly Stretch[]) {
  const pieces = piecesOf(busy);
  const last = pieces.at(-1) as Piece;
  const length = last.place + playsFor(last);
  const pieceBy = (key: "start" | "place", value: number) =>
    pieces[Math.max(0, countUpTo(pieces, value, (piece) => piece[key]) - 1)] as Piece;
  const pace = (piece: Piece) => (piece.idle ? (piece.end - piece.start) / IDLE_PLAYS_MS : 1);
  return {
    start: (pieces[0] as Piece).start,
    end: last.end,
    length,
    idle: pieces.filter((piece) => piece.idle),
    idleAt(moment: number): Stretch | undefined {
      const piece = pieceBy("start", moment);
      return piece.idle && moment > piece.start ? piece : undefined;
    },
    placeOf(moment: number): number {
      const piece = pieceBy("start", moment);
      return clamp(piece.place + (moment - piece.start) / pace(piece), 0, length);
    },
    momentAt(place: number): number {
      if (place >= length) return last.end;
      const piece = pieceBy("place", place);
      return piece.start + Math.max(0, place - piece.place) * pace(piece);
    },
  };
}

/** A place as a player's clock shows it: 1:02.5. */
export function formatPlace(ms: number): string {
  const tenths = Math.floor(ms / 100);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
