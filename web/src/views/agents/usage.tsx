import { ChartColumn } from 'lucide-preact';

import type { UsageRow } from '../../api/agent-types';
import { useFresh } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { formatCount, formatPartCost, tokensOf } from '../../strings/format';
import { words } from '../../strings/usage';
import { Empty, Missing, Notice, Section } from '../../ui/blocks';
import { Segments } from '../../ui/fields';
import { Frame } from './frame';

const dayMs = 86_400_000;
const periods = ['7', '30', '90'];
const amounts = [
  'calls',
  'failed_calls',
  'unpriced_calls',
  'input_tokens',
  'cached_input_tokens',
  'output_tokens',
  'known_cost_usd',
] as const;

type Sum = Pick<UsageRow, (typeof amounts)[number]>;
type Grouping = 'day' | 'model' | 'agent';

const sumOf = (rows: UsageRow[]) =>
  Object.fromEntries(amounts.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)])) as Sum;
const costOf = (sum: Sum) => formatPartCost(sum.known_cost_usd, sum.unpriced_calls > 0);

function grouped(rows: UsageRow[], by: Grouping) {
  const names = [...new Set(rows.map((row) => row[by]))];
  const groups = names.map((name) => ({ name, ...sumOf(rows.filter((row) => row[by] === name)) }));
  return groups.sort((left, right) =>
    by === 'day' ? right.name.localeCompare(left.name) : tokensOf(right) - tokensOf(left),
  );
}

/** The table by day says the same in words. */
function Chart({ rows, days }: { rows: UsageRow[]; days: number }) {
  const dates = Array.from({ length: days }, (_, index) =>
    new Date(Date.now() - (days - 1 - index) * dayMs).toISOString().slice(0, 10),
  );
  const tokens = new Map(grouped(rows, 'day').map((group) => [group.name, tokensOf(group)]));
  const most = Math.max(...tokens.values(), 1);
  return (
    <div class="card usage-chart small muted" aria-hidden="true">
      <p>{words.perDay(formatCount(most))}</p>
      <div class="usage-bars">
        {dates.map((date) => {
          const amount = tokens.get(date) ?? 0;
          return (
            <span key={date} title={`${date}: ${formatCount(amount)}`}>
              {amount > 0 && <span style={{ height: `${(100 * amount) / most}%` }} />}
            </span>
          );
        })}
      </div>
      <p class="row">
        <span class="grow">{dates[0]}</span>
        {dates.at(-1)}
      </p>
    </div>
  );
}

function Table({ rows, by }: { rows: UsageRow[]; by: Grouping }) {
  return (
    <Section title={words.by[by]}>
      <div class="card table-frame" tabIndex={0}>
        <table class="table usage-table">
          <thead>
            <tr>
              {[words.column[by], words.calls, words.failed, words.input, words.cached, words.output, words.cost].map(
                (name) => (
                  <th>{name}</th>
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {grouped(rows, by).map((group) => (
              <tr key={group.name}>
                <td>{group.name}</td>
                {[
                  group.calls,
                  group.failed_calls,
                  group.input_tokens,
                  group.cached_input_tokens,
                  group.output_tokens,
                ].map((amount) => (
                  <td>{formatCount(amount)}</td>
                ))}
                <td>{costOf(group)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function Report({ rows, days }: { rows: UsageRow[]; days: number }) {
  if (rows.length === 0) return <Empty icon={ChartColumn} title={words.none} help={words.noneHelp} />;
  const sum = sumOf(rows);
  const totals = [
    [words.cost, costOf(sum)],
    [words.calls, formatCount(sum.calls)],
    [words.input, formatCount(sum.input_tokens)],
    [words.output, formatCount(sum.output_tokens)],
  ];
  return (
    <>
      <div class="stack">
        <dl class="usage-totals">
          {totals.map(([name, value]) => (
            <div class="card">
              <dt class="small muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {sum.unpriced_calls > 0 && <Notice tone="neutral">{words.unpriced(sum.unpriced_calls)}</Notice>}
        <Chart rows={rows} days={days} />
      </div>
      {(['model', 'agent', 'day'] as const).map((by) => (
        <Table key={by} rows={rows} by={by} />
      ))}
    </>
  );
}

export function UsagePage() {
  const days = periods.find((period) => period === route.value.query.days) ?? '30';
  const live = useFresh(
    (client) => client.items<UsageRow>('/usage', { days }),
    ({ type }) => type === 'model.called',
    [days],
  );
  const options = periods.map((value) => ({ value, label: words.days(value) }));
  return (
    <Frame
      actions={
        <Segments
          label={words.period}
          options={options}
          value={days}
          onChange={(value) => {
            setQuery({ days: value });
          }}
        />
      }
    >
      {live.value ? (
        <div class="page">
          <Report rows={live.value} days={Number(days)} />
        </div>
      ) : (
        <Missing live={live} />
      )}
    </Frame>
  );
}
