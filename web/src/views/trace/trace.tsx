// All that happened in a run of any kind, from its events.
import './trace.css';

import { Download, SearchX, ZoomOut } from 'lucide-preact';
import { useMemo, useState } from 'preact/hooks';

import { path } from '../../api/client';
import { spanKinds, type Trace, type TraceSpan, type TraceSummary } from '../../api/trace-types';
import { useNow } from '../../state/clock';
import { useCommands } from '../../state/commands';
import { route, setQuery } from '../../state/route';
import { formatCount, formatLatency, formatPartCost, tokensOf } from '../../strings/format';
import { words as shellWords } from '../../strings/shell';
import { words as taskWords } from '../../strings/tasks';
import { words } from '../../strings/trace';
import { Empty, Missing } from '../../ui/blocks';
import { CommandButton } from '../../ui/button';
import { downloading } from '../../ui/download';
import { Checkbox, SelectField, TextField } from '../../ui/fields';
import { Menu } from '../../ui/menu';
import type { RunProps } from '../registry';
import { SpanDetails } from './span-details';
import { lengthOf, matching, scaleOf, subtree, useTrace } from './spans';
import { Waterfall } from './waterfall';

function Totals({ summary }: { summary: TraceSummary }) {
  const tokens = tokensOf(summary);
  const totals = [
    [taskWords.time, formatLatency(summary.duration_ms)],
    [words.modelCalls, summary.model_calls],
    [words.toolCalls, summary.tool_calls],
    [words.searches, summary.searches],
    [words.errors, String(summary.errors)],
    [taskWords.tokens, tokens && formatCount(tokens)],
    [taskWords.cost, tokens && formatPartCost(summary.cost_usd ?? summary.known_cost_usd, summary.cost_usd === null)],
  ] as const;
  return (
    <p class="trace-totals run-facts row wrap small muted">
      {totals.map(
        ([name, amount]) =>
          !!amount && (
            <span class="spend">
              {name} <strong>{amount}</strong>
            </span>
          ),
      )}
    </p>
  );
}

function exportsOf(id: string) {
  const saving = (label: string, name: string, address: string, format?: string) => ({
    label,
    icon: Download,
    run: downloading(`${id}-${name}`, address, { format }),
  });
  const whole = path`/runs/${id}/trace/download`;
  return [
    saving(words.saveBundle, 'bundle.zip', path`/runs/${id}/trace/bundle`),
    saving(words.saveAs('JSON'), 'trace.json', whole, 'json'),
    saving(words.saveAs('OTLP'), 'otlp.json', whole, 'otlp'),
  ];
}

function Spans({ run, trace }: RunProps & { trace: Trace & { fetchedAt: number } }) {
  const { kind = '', errors, within, span: chosenId } = route.value.query;
  const [text, setText] = useState('');
  const { summary, spans: all } = trace;
  const isOpen = summary.open_spans > 0;
  const now = useNow(isOpen);
  // In whole seconds, so that the scale is not made again for each key.
  const overdueMs = isOpen ? Math.floor((now - trace.fetchedAt) / 1000) * 1000 : 0;
  const zoomed = useMemo(() => subtree(all, within), [all, within]);
  const scale = useMemo(() => scaleOf(zoomed, overdueMs), [zoomed, overdueMs]);
  const spans = useMemo(() => {
    const wanted = text.trim().toLowerCase();
    const match = (span: TraceSpan) =>
      (!kind || span.kind === kind) &&
      (!errors || span.status === 'error') &&
      (!wanted || `${span.name} ${span.task} ${span.code} ${span.detail}`.toLowerCase().includes(wanted));
    return matching(zoomed, match);
  }, [zoomed, kind, errors, text]);
  const kinds = useMemo(() => new Set(all.map((span) => span.kind)), [all]);
  const at = zoomed.findIndex(({ id }) => id === chosenId);
  const chosen = zoomed[at];

  const toggleErrors = () => {
    setQuery({ errors: errors ? undefined : 1 });
  };
  const zoomOut = !!within && {
    label: words.zoomOut,
    icon: ZoomOut,
    keys: '0',
    run: () => {
      setQuery({ within: undefined });
    },
  };
  const exports = exportsOf(run.id);
  useCommands([{ label: words.onlyErrors, keys: 'e', run: toggleErrors }, zoomOut, ...exports]);
  return (
    <>
      <div class="toolbar trace-tools">
        <TextField bare label={words.filter} placeholder={words.filter} value={text} onChange={setText} />
        <SelectField
          bare
          label={words.kind}
          options={[
            { value: '', label: words.allKinds },
            ...spanKinds
              .filter((value) => kinds.has(value) || value === kind)
              .map((value) => ({ value, label: words.kinds[value] })),
          ]}
          value={kind}
          onChange={(value) => {
            setQuery({ kind: value || undefined });
          }}
        />
        <Checkbox label={words.onlyErrors} value={!!errors} onChange={toggleErrors} />
        <CommandButton command={zoomOut} />
        <span class="grow" />
        <Menu label={words.export} icon={Download} items={exports}>
          {words.export}
        </Menu>
      </div>
      <div class="trace">
        {spans.length > 0 ? (
          <Waterfall spans={spans} scale={scale} overdueMs={overdueMs} />
        ) : (
          <Empty icon={SearchX} title={shellWords.noMatch} />
        )}
        {chosen && (
          <SpanDetails
            run={run}
            span={chosen}
            lengthMs={lengthOf(chosen, overdueMs)}
            origin={Date.parse(summary.started_at)}
            canZoom={at > 0 && zoomed[at + 1]?.parent === chosen.id}
          />
        )}
      </div>
      <Totals summary={summary} />
    </>
  );
}

export function TraceTab({ run }: RunProps) {
  const live = useTrace(run.id);
  return live.value ? <Spans run={run} trace={live.value} /> : <Missing live={live} />;
}
