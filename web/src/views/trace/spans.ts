// A run's spans: fetching them, and choosing the rows of the waterfall.
import { useRef } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Trace, TraceSpan } from '../../api/trace-types';
import { eventsOf, useLive } from '../../state/live';
import { timeScale } from '../time-scale';

/** A busy run's trace is fetched for a fifth of the time at most, however long it is. */
const restPerFetch = 4;

export function useTrace(runId: string) {
  const restsUntil = useRef(0);
  const load = async (client: Client) => {
    await new Promise((resolve) => setTimeout(resolve, restsUntil.current - performance.now()));
    const began = performance.now();
    const trace = await client.get<Trace>(path`/runs/${runId}/trace/download`, { format: 'json' });
    const now = performance.now();
    restsUntil.current = now + (now - began) * restPerFetch;
    return { ...trace, fetchedAt: Date.now() };
  };
  return useLive(load, eventsOf(runId), [runId]);
}

/** The span with this id and those below it, or all if there is none. */
export function subtree(spans: TraceSpan[], id: string | undefined) {
  const start = spans.findIndex((span) => span.id === id);
  const root = spans[start];
  if (!root) return spans;
  const end = spans.findIndex(({ depth }, index) => index > start && depth <= root.depth);
  return spans.slice(start, end < 0 ? undefined : end);
}

/** Those that `match`, with their ancestors. */
export function matching(spans: TraceSpan[], match: (span: TraceSpan) => boolean) {
  const parents = new Set<string | null>();
  const keep = (span: TraceSpan) => (parents.has(span.id) || match(span)) && parents.add(span.parent);
  return spans.toReversed().filter(keep).reverse();
}

export interface Row {
  span: TraceSpan;
  hasChildren: boolean;
}

export function unfolded(spans: TraceSpan[], folded: ReadonlySet<string>) {
  const rows: Row[] = [];
  let hiddenBelow = Infinity;
  spans.forEach((span, index) => {
    if (span.depth > hiddenBelow) return;
    hiddenBelow = folded.has(span.id) ? span.depth : Infinity;
    rows.push({ span, hasChildren: spans[index + 1]?.parent === span.id });
  });
  return rows;
}

/** `overdueMs` have passed since it was fetched. */
export const lengthOf = (span: TraceSpan, overdueMs: number) =>
  span.duration_ms + (span.status === 'open' ? overdueMs : 0);

/** A run, a task and an approval last while nothing happens too, so only their ends count as busy. */
export function scaleOf(spans: TraceSpan[], overdueMs: number) {
  const busy = spans.flatMap((span) => {
    const [start, end] = [span.start_ms, span.start_ms + lengthOf(span, overdueMs)];
    const waits = span.kind === 'run' || span.kind === 'task' || span.kind === 'approval';
    return waits ? [start, end].map((time) => ({ start: time, end: time })) : { start, end };
  });
  return timeScale(busy.sort((one, other) => one.start - other.start));
}
