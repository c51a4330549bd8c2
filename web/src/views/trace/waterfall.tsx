// Spans as nested rows with bars. Only the rows in sight exist, so the keys move a choice and not the focus.
import {
  Bot,
  ChevronDown,
  ChevronRight,
  CircleDot,
  Dot,
  Flag,
  FlaskConical,
  Footprints,
  ListTodo,
  type LucideIcon,
  MessageSquare,
  Play,
  Search,
  ShieldCheck,
  Signpost,
  Sparkles,
  Wrench,
} from 'lucide-preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import type { SpanKind, TraceSpan } from '../../api/trace-types';
import { useCommands } from '../../state/commands';
import { route, setQuery } from '../../state/route';
import { formatCount, formatLatency, tokensOf } from '../../strings/format';
import { words as taskWords } from '../../strings/tasks';
import { words } from '../../strings/trace';
import { Icon, type Tone } from '../../ui/status';
import { type ListHandle, VirtualList } from '../../ui/virtual-list';
import { placed, ticks, type timeScale } from '../time-scale';
import { lengthOf, type Row, unfolded } from './spans';

const icons: Record<SpanKind, LucideIcon> = {
  run: Play,
  task: ListTodo,
  attempt: Bot,
  phase: Flag,
  model: Sparkles,
  tool: Wrench,
  search: Search,
  step: Footprints,
  check: FlaskConical,
  gate: ShieldCheck,
  approval: CircleDot,
  decision: Signpost,
  finding: MessageSquare,
  event: Dot,
};
const tones: Partial<Record<SpanKind, Tone>> = {
  model: 'active',
  tool: 'good',
  search: 'good',
  check: 'good',
  approval: 'warning',
};
const toneOf = ({ status, kind }: TraceSpan) => (status === 'error' ? 'bad' : (tones[kind] ?? 'neutral'));

/** A tool's often starts with its name. */
const detailOf = ({ name, detail }: TraceSpan) =>
  `${detail} `.startsWith(`${name} `) ? detail.slice(name.length) : detail;

interface Props {
  spans: TraceSpan[];
  scale: ReturnType<typeof timeScale>;
  overdueMs: number;
}

export function Waterfall({ spans, scale, overdueMs }: Props) {
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => unfolded(spans, folded), [spans, folded]);
  const list = useRef<ListHandle>(null);
  const chosenId = route.value.query.span;
  const at = useMemo(() => rows.findIndex(({ span }) => span.id === chosenId), [rows, chosenId]);
  const chosen = rows[at];
  useLayoutEffect(() => {
    if (chosen) list.current?.scrollToIndex(at);
  }, [chosen?.span.id]);

  const choose = (row: Row | undefined) => {
    if (row) setQuery({ span: row.span.id });
  };
  const fold = (id: string, isFolded: boolean) => {
    setFolded(new Set(isFolded ? [...folded, id] : [...folded].filter((other) => other !== id)));
  };
  const onKey = (label: string, run: () => void, ...keys: string[]) =>
    keys.map((key) => ({ label, keys: key, keysOnly: true, run }));
  const next = () => {
    choose(rows[at + 1]);
  };
  const previous = () => {
    choose(rows[at - 1]);
  };
  const nextError = () => {
    const fails = ({ span }: Row) => span.status === 'error';
    choose(rows.find((row, index) => index > at && fails(row)) ?? rows.find(fails));
  };
  const foldOrGoUp = () => {
    if (chosen?.hasChildren && !folded.has(chosen.span.id)) fold(chosen.span.id, true);
    else choose(rows.find(({ span }) => span.id === chosen?.span.parent));
  };
  const unfold = () => {
    if (chosen) fold(chosen.span.id, false);
  };
  const foldTasks = () => {
    setFolded(new Set(folded.size > 0 ? [] : spans.filter(({ kind }) => kind === 'task').map(({ id }) => id)));
  };
  useCommands([
    ...onKey(words.next, next, 'j'),
    ...onKey(words.previous, previous, 'k'),
    ...onKey(words.fold, foldOrGoUp, 'h'),
    ...onKey(words.unfold, unfold, 'l'),
    { label: words.nextError, keys: 'n', run: nextError },
    { label: folded.size > 0 ? words.unfoldAll : words.foldTasks, keys: 'f', run: foldTasks },
  ]);

  const top = spans[0]?.depth ?? 0;
  const drawRow = (row: Row) => {
    const { span } = row;
    const length = lengthOf(span, overdueMs);
    const isFolded = folded.has(span.id);
    return (
      <div class="span-row" data-kind={span.kind} data-status={span.status} style={{ '--depth': span.depth - top }}>
        <button
          type="button"
          class="span-line"
          aria-current={span.id === chosenId}
          onClick={() => {
            choose(row);
          }}
        >
          <span class="span-name row">
            <Icon of={icons[span.kind]} tone={toneOf(span)} />
            <span class="unseen">{words.kinds[span.kind]}</span>
            <span class="one-line">
              {span.name}
              {span.status === 'error' && <span class="tone-bad"> {span.code || words.failed}</span>}
              <span class="muted"> {detailOf(span)}</span>
            </span>
          </span>
          <span class="track">
            {scale.breaks.map((gap) => (
              <span class="track-break" style={placed(gap)} />
            ))}
            <span
              class={`bar tone-${toneOf(span)}`}
              data-instant={length === 0}
              style={placed({ start: scale.shareOf(span.start_ms), end: scale.shareOf(span.start_ms + length) })}
            />
          </span>
          <span>{length > 0 && formatLatency(length)}</span>
          <span class="wide-only">{span.usage && formatCount(tokensOf(span.usage))}</span>
        </button>
        {row.hasChildren && (
          <button
            type="button"
            class="span-fold"
            aria-label={words.below(span.name)}
            aria-expanded={!isFolded}
            onClick={() => {
              fold(span.id, !isFolded);
            }}
          >
            <Icon of={isFolded ? ChevronRight : ChevronDown} tone="neutral" />
          </button>
        )}
      </div>
    );
  };
  return (
    <div class="timeline waterfall fill">
      <div class="span-line timeline-edge small muted">
        <span class="span-name">{words.span}</span>
        <span class="ticks">
          {ticks.map((share) => (
            <span>{formatLatency(scale.timeAt(share))}</span>
          ))}
        </span>
        <span>{taskWords.time}</span>
        <span class="wide-only">{taskWords.tokens}</span>
      </div>
      <VirtualList label={words.spans} items={rows} estimate={28} keyOf={({ span }) => span.id} handle={list}>
        {drawRow}
      </VirtualList>
    </div>
  );
}
