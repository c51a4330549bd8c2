// Maps time to a share of the timeline's width. A night in which nothing ran would squeeze the work into slivers, so
// long breaks are cut short.

export interface Span {
  start: number;
  end: number;
}

/** The most that one break takes, as a share of the time in which something ran. */
const longestBreak = 0.08;
/** A shorter one is part of the work's own rhythm. */
const shortestCutMs = 30_000;

/** The shares at which a track's header names the time. */
export const ticks = [0, 0.25, 0.5, 0.75];

/** The style that puts a span of shares on a track. */
export const placed = ({ start, end }: Span) => ({ left: `${start * 100}%`, width: `${(end - start) * 100}%` });

/** `spans` must be in the order of their starts. */
export function timeScale(spans: Span[]) {
  const busy: Span[] = [];
  for (const span of spans) {
    const last = busy.at(-1);
    if (last && span.start <= last.end + shortestCutMs) last.end = Math.max(last.end, span.end);
    else busy.push({ ...span });
  }
  const breakMs = busy.reduce((sum, { start, end }) => sum + end - start, 1) * longestBreak;
  let length = 0;
  const parts = busy.map((span, index) => {
    const pause = Math.min(span.start - (busy[index - 1]?.end ?? span.start), breakMs);
    const offset = length + pause;
    length = offset + (span.end - span.start);
    return { ...span, offset, pause };
  });
  length ||= 1;

  return {
    shareOf(time: number) {
      const part = parts.find(({ end }) => time <= end);
      return part ? (part.offset + Math.max(time - part.start, -part.pause)) / length : 1;
    },
    timeAt(share: number) {
      const part = parts.find(({ offset, start, end }) => share * length <= offset + end - start) ?? parts.at(-1);
      return part ? part.start + Math.max(share * length - part.offset, 0) : 0;
    },
    breaks: parts
      .slice(1)
      .map(({ offset, pause }): Span => ({ start: (offset - pause) / length, end: offset / length })),
  };
}
