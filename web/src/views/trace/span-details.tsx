import { X, ZoomIn } from 'lucide-preact';

import { path } from '../../api/client';
import type { TraceSpan } from '../../api/trace-types';
import { useCommands } from '../../state/commands';
import { never, useLive } from '../../state/live';
import { setQuery, taskLink } from '../../state/route';
import { common } from '../../strings/common';
import { formatClock, formatFineCost, formatLatency } from '../../strings/format';
import { words as taskWords } from '../../strings/tasks';
import { words } from '../../strings/trace';
import { Missing, Notice, Properties } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { revealLines } from '../../ui/revealed';
import { StatusBadge } from '../../ui/status';
import { Output } from '../../ui/terminal-text';
import type { RunProps } from '../registry';

const statuses = { ok: 'completed', error: 'failed', open: 'running', stopped: 'interrupted' } as const;

function StoredEvent({ runId, seq }: { runId: string; seq: number }) {
  const live = useLive((client) => client.get<object>(path`/runs/${runId}/trace/events/${seq}`), never);
  return live.value ? <Output text={JSON.stringify(live.value, null, 2)} /> : <Missing live={live} />;
}

interface Props extends RunProps {
  span: TraceSpan;
  lengthMs: number;
  /** When the run began. */
  origin: number;
  canZoom: boolean;
}

export function SpanDetails({ run, span, lengthMs, origin, canZoom }: Props) {
  const { task, attempt, usage, code, detail } = span;
  const close = () => {
    setQuery({ span: undefined });
  };
  const zoom = canZoom && {
    label: words.zoom,
    icon: ZoomIn,
    keys: 'z',
    run: () => {
      setQuery({ within: span.id });
    },
  };
  useCommands([zoom, { label: common.close, keys: 'Escape', keysOnly: true, run: close }]);
  const place = attempt > 0 ? `${task}, ${taskWords.attempt(attempt)}` : task;
  return (
    <aside class="span-details stack" aria-label={words.details} tabIndex={0}>
      <header class="row">
        <h2 class="grow">{revealLines(span.name)}</h2>
        <StatusBadge status={statuses[span.status]} label={words.status[span.status]} />
        <Button kind="ghost" icon={X} label={common.close} onClick={close} />
      </header>
      {detail && (span.status === 'error' ? <Notice tone="bad">{detail}</Notice> : <p>{revealLines(detail)}</p>)}
      <Properties
        items={[
          [words.kind, words.kinds[span.kind]],
          [words.code, code && <code>{code}</code>],
          [
            taskWords.task,
            task && run.kind === 'work' ? (
              <a class="link" href={taskLink(run.id, task, undefined, { attempt: attempt || undefined })}>
                {place}
              </a>
            ) : (
              place
            ),
          ],
          [words.start, `${formatClock(origin + span.start_ms)} (+${formatLatency(span.start_ms)})`],
          [words.latency, lengthMs > 0 && formatLatency(lengthMs)],
          [taskWords.tokens, usage && words.usage(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)],
          [taskWords.cost, usage && formatFineCost(usage.cost_usd)],
        ]}
      />
      {zoom && (
        <div>
          <CommandButton command={zoom} />
        </div>
      )}
      {span.seq > 0 && (
        <div class="section">
          <h3>{words.event}</h3>
          <StoredEvent key={span.seq} runId={run.id} seq={span.seq} />
        </div>
      )}
    </aside>
  );
}
