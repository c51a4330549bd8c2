// Two runs side by side.
import './compare.css';

import { ArrowLeftRight, Columns2 } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import { path } from '../../api/client';
import type { ComparedRow, ComparedStep, ComparedTask, Comparison, Total } from '../../api/trace-types';
import { gateIds } from '../../api/types';
import { goTo, useCommands } from '../../state/commands';
import { eventsOf, useLive } from '../../state/live';
import { route, runLink, setQuery } from '../../state/route';
import { Workspace } from '../../state/workspace';
import { common } from '../../strings/common';
import { words } from '../../strings/compare';
import { formatFineCost, formatCount, formatLatency } from '../../strings/format';
import { words as runWords } from '../../strings/run';
import { words as taskWords } from '../../strings/tasks';
import { Empty, Missing, Notice, Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { ChangeIcon } from '../../ui/change-icon';
import { Disclosure } from '../../ui/disclosure';
import { Checkbox, SelectField } from '../../ui/fields';
import { InParts } from '../../ui/in-parts';
import { reveal } from '../../ui/revealed';
import { Badge, StatusBadge } from '../../ui/status';
import { PageHeader } from '../page-header';
import type { RunProps } from '../registry';
import { nothing } from '../spend';
import { FirstDivergence, TextPair } from './difference';

const formats: Partial<Record<Total['metric'], (amount: number) => string>> = {
  duration_ms: formatLatency,
  cost_usd: formatFineCost,
};

function Totals({ comparison: { totals, left, right } }: { comparison: Comparison }) {
  const row = ({ metric, delta, ...sides }: Total) => {
    const format = formats[metric] ?? ((amount: number) => amount.toLocaleString('en'));
    return (
      <tr key={metric} data-metric={metric}>
        <td>{words.metric[metric]}</td>
        {[sides.left, sides.right].map((amount) => (
          <td>{amount === null ? common.unknown : format(amount)}</td>
        ))}
        <td class={delta ? undefined : 'muted'}>
          {delta ? `${delta > 0 ? '+' : '−'}${format(Math.abs(delta))}` : nothing}
        </td>
      </tr>
    );
  };
  return (
    <table class="table figures">
      <thead>
        <tr>
          {[words.measure, left.id, right.id, words.change].map((name) => (
            <th>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>{totals.filter((total) => total.left || total.right).map(row)}</tbody>
    </table>
  );
}

const gateOf = ({ subject }: ComparedRow) => gateIds.find((id) => id === subject);

function subjectOf(row: ComparedRow) {
  const { subject, attempt } = row;
  const gate = gateOf(row);
  const name = gate ? words.gate(runWords.gate[gate]) : (words.subjects[subject] ?? subject);
  return attempt > 0 ? `${name}, ${words.attempt(attempt)}` : name;
}

function Line({ name, same, left, right }: { name: string; same: boolean; left: string; right: string }) {
  return (
    <li class="compared-line" data-same={same}>
      <span>
        {name}
        <span class="unseen"> {same ? words.same : words.differs}</span>
      </span>
      <TextPair left={left} right={right} />
    </li>
  );
}

const drawRow = (row: ComparedRow) => <Line {...row} name={subjectOf(row)} />;

const describe = (step: ComparedStep | null) =>
  step ? [step.name, step.code, step.text].filter(Boolean).join('\n') : '';

function drawStep({ same, left, right }: ComparedTask['steps'][number]) {
  const step = left ?? right;
  if (!step) return null;
  const texts = [describe(left), describe(right)] as const;
  // The difference may lie in a request, or beyond the part of a text that is sent.
  const hash = (side: ComparedStep | null) => (!same && texts[0] === texts[1] ? `\n${side?.hash ?? ''}` : '');
  const name = `${words.step[step.kind]}, ${words.attempt(step.attempt)}`;
  return <Line name={name} same={same} left={texts[0] + hash(left)} right={texts[1] + hash(right)} />;
}

function TaskSide({ side }: { side: ComparedTask['left'] }) {
  if (!side) return <span class="muted">{words.absent}</span>;
  return (
    <span class="row wrap">
      <StatusBadge status={side.status} />
      <span class="facts">
        <span>{taskWords.total(side.attempts)}</span>
        <span>{formatLatency(side.duration_ms)}</span>
        {!!side.tokens && <span>{words.tokens(formatCount(side.tokens))}</span>}
        {!!side.cost_usd && <span>{formatFineCost(side.cost_usd)}</span>}
      </span>
    </span>
  );
}

function Sides({ comparison, hasGates }: { comparison: Comparison; hasGates: boolean }) {
  const onlyDifferences = !!route.value.query.differences;
  const { left, right, files, first_divergence: divergence } = comparison;
  const wanted = <Item extends { same: boolean }>(items: Item[]) =>
    items.filter(({ same }) => !onlyDifferences || !same);
  const rows = wanted(comparison.rows).filter((row) => hasGates || !row.same || !gateOf(row));
  const tasks = wanted(comparison.tasks);
  const drawTask = (task: ComparedTask) => (
    <Disclosure
      key={task.id}
      id={task.id}
      openAtFirst={task.id === divergence?.task}
      summary={
        <span class="compared-line grow">
          <span class="row wrap">
            <strong>{task.id}</strong>
            {!task.same && <Badge tone="warning">{words.differs}</Badge>}
          </span>
          <TaskSide side={task.left} />
          <TaskSide side={task.right} />
        </span>
      }
    >
      {() => (
        <InParts items={wanted(task.steps)}>
          {(steps) => (
            <ul>
              {wanted(task.rows).map(drawRow)}
              {steps.map(drawStep)}
            </ul>
          )}
        </InParts>
      )}
    </Disclosure>
  );
  return (
    <div class="page comparison" role="group" aria-label={words.title} tabIndex={0}>
      <div class="compared-pair">
        {[left, right].map(({ id, title, status }) => (
          <a class="card row wrap" href={runLink(id)}>
            <span class="muted">{id}</span>
            <strong class="compared-title one-line">{title}</strong>
            <StatusBadge status={status} />
          </a>
        ))}
      </div>
      {comparison.identical && <Notice tone="good">{words.identical}</Notice>}
      {divergence && (
        <Section title={words.firstDivergence}>
          <FirstDivergence divergence={divergence} names={[left.id, right.id]} />
        </Section>
      )}
      <Section title={words.totals}>
        <Totals comparison={comparison} />
      </Section>
      {rows.length > 0 && (
        <Section title={words.outcome}>
          <ul>{rows.map(drawRow)}</ul>
        </Section>
      )}
      {files.length > 0 && (
        <Section title={words.files} aside={<span class="small muted">{words.fromTo(left.id, right.id)}</span>}>
          <InParts items={files}>
            {(shown) => (
              <ul>
                {shown.map((file) => (
                  <li key={file.path} class="row mono">
                    <ChangeIcon kind={file.kind} />
                    <span>{reveal(file.path)}</span>
                  </li>
                ))}
              </ul>
            )}
          </InParts>
        </Section>
      )}
      {tasks.length > 0 && (
        <Section title={words.tasks}>
          <InParts items={tasks}>{(shown) => <div class="card disclosures">{shown.map(drawTask)}</div>}</InParts>
        </Section>
      )}
    </div>
  );
}

function Compared({ run: { id, kind }, other }: RunProps & { other: string }) {
  const live = useLive(
    (client) => client.get<Comparison>(path`/runs/${id}/compare/${other}`),
    (event) => [id, other].some((run) => eventsOf(run, 'run.', 'gate.', 'attempt.ended')(event)),
  );
  if (!live.value) return <Missing live={live} />;
  return <Sides comparison={live.value} hasGates={kind === 'work'} />;
}

export function ComparePage({ run }: RunProps) {
  const { with: other = '', differences } = route.value.query;
  const { runs, chats, showMoreRuns } = useContext(Workspace);
  const candidates = (run.kind === 'chat' ? chats : runs).filter(({ id }) => id !== run.id);
  const options = [
    ...(candidates.some(({ id }) => id === other) ? [] : [{ value: other, label: other || words.choose }]),
    ...candidates.map(({ id, title }) => ({ value: id, label: `${id}: ${title}` })),
  ];
  const toggle = () => {
    setQuery({ differences: differences ? undefined : 1 });
  };
  const swap = goTo(runLink(other, 'compare', { with: run.id, differences }));
  useCommands([
    { label: words.onlyDifferences, keys: 'd', run: toggle },
    !!other && { label: words.swap, icon: ArrowLeftRight, keys: 's', run: swap },
  ]);
  return (
    <>
      <PageHeader title={words.title} parent={{ label: run.title || run.id, href: runLink(run.id) }} />
      <div class="toolbar compare-choices">
        <SelectField
          bare
          label={words.other}
          options={options}
          value={other}
          onChange={(id) => {
            setQuery({ with: id });
          }}
        />
        {showMoreRuns && (
          <Button kind="ghost" onClick={showMoreRuns}>
            {words.olderRuns}
          </Button>
        )}
        <Button kind="ghost" icon={ArrowLeftRight} label={words.swap} disabled={!other} onClick={swap} />
        <Checkbox label={words.onlyDifferences} value={!!differences} onChange={toggle} />
      </div>
      {other ? (
        <Compared key={other} run={run} other={other} />
      ) : (
        <Empty icon={Columns2} title={words.choose} help={words.help} />
      )}
    </>
  );
}
