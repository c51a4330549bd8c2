// One eval: its gates, and each case with its checks, metrics and runs.
import './evals.css';

import { CircleSlash, Trash } from 'lucide-preact';

import { path } from '../../api/client';
import type { Eval, EvalCase, EvalCheck } from '../../api/eval-types';
import { useCommands } from '../../state/commands';
import { useLive } from '../../state/live';
import { link, navigate, route, runLink, setQuery } from '../../state/route';
import { words } from '../../strings/evals';
import { formatCost, formatLatency } from '../../strings/format';
import { words as shellWords } from '../../strings/shell';
import { Missing, Notice, Properties, Section, Time } from '../../ui/blocks';
import { Disclosure } from '../../ui/disclosure';
import { confirmation } from '../../ui/dialog';
import { Checkbox } from '../../ui/fields';
import { InParts } from '../../ui/in-parts';
import { Menu } from '../../ui/menu';
import { revealLines } from '../../ui/revealed';
import { Badge, StatusBadge, StatusIcon } from '../../ui/status';
import { PageHeader } from '../page-header';
import { changesEvals, EvalFacts, formatScore, looks, ModeBadge } from './parts';

function formatMetric(name: string, value: number) {
  if (name.endsWith('_ms')) return formatLatency(value);
  return name.endsWith('_usd') ? formatCost(value) : value.toLocaleString('en', { maximumFractionDigits: 3 });
}

function Checks({ checks }: { checks: EvalCheck[] }) {
  if (checks.length === 0) return null;
  return (
    <ul class="eval-checks">
      {checks.map(({ name, status, reason, evidence, deduction, decisive }) => (
        <li data-check={name} data-status={status}>
          <StatusIcon status={looks[status]} />
          <p>
            <span class="mono">{name}</span>
            <span class="unseen"> {words.status[status]}</span> <span class="muted">{reason}</span>{' '}
            {status === 'error' && <Badge tone="warning">{words.status.error}</Badge>}
            {status === 'failed' && !decisive && deduction > 0 && <Badge>{words.deduction(deduction)}</Badge>}
          </p>
          {status !== 'passed' && evidence.length > 0 && (
            <pre class="output" tabIndex={0}>
              {revealLines(evidence.join('\n'))}
            </pre>
          )}
        </li>
      ))}
    </ul>
  );
}

function CaseDetails({ of: { file, metrics, trials, checks } }: { of: EvalCase }) {
  return (
    <div class="eval-case">
      <div class="stack">
        <Checks checks={checks} />
        {trials.map((trial, index) => (
          <div class="section">
            <p class="row wrap">
              {trials.length > 1 && <strong>{words.trial(index + 1)}</strong>}
              {trial.runs.map((id) => (
                <>
                  <a class="link" href={runLink(id)}>
                    {words.run(id)}
                  </a>
                  <a class="link" href={runLink(id, 'trace')}>
                    {words.trace(id)}
                  </a>
                </>
              ))}
            </p>
            <Checks checks={trial.checks} />
          </div>
        ))}
        <p class="mono muted">{file}</p>
      </div>
      <Properties items={Object.entries(metrics).map(([name, value]) => [name, formatMetric(name, value)])} />
    </div>
  );
}

function drawCase(one: EvalCase) {
  const { id, name, kind, category, priority, status, reason, score, baseline_score: baseline } = one;
  const summary = (
    <>
      <StatusIcon status={looks[status]} />
      <span class="eval-case-name grow">
        <span>
          {name || id}
          <span class="unseen"> {words.status[status]}</span>
        </span>
        <span class="facts">{[name && id, kind, category, priority].map((fact) => fact && <span>{fact}</span>)}</span>
        {status !== 'passed' && reason && <span class="small two-lines tone-bad">{reason}</span>}
      </span>
      {score !== null && (
        <span class="eval-score">
          {baseline !== null && <span class="muted">{formatScore(baseline)} → </span>}
          {formatScore(score)}
        </span>
      )}
    </>
  );
  return (
    <Disclosure key={id} id={id} summary={summary}>
      {() => <CaseDetails of={one} />}
    </Disclosure>
  );
}

function Results({ of: result }: { of: Eval }) {
  const onlyFailures = !!route.value.query.failures;
  const toggle = () => {
    setQuery({ failures: onlyFailures ? undefined : 1 });
  };
  useCommands([{ label: words.onlyFailures, keys: 'e', run: toggle }]);
  const cases = result.cases.filter(({ status }) => !onlyFailures || status === 'failed' || status === 'error');
  return (
    <div class="page" role="group" aria-label={words.cases} tabIndex={0}>
      <div class="stack">
        <p class="row wrap">
          <ModeBadge mode={result.mode} />
          <span class="facts">
            <EvalFacts of={result} />
            {result.compared_with && <span>{words.comparedWith(result.compared_with)}</span>}
            <Time timestamp={result.created_at} />
          </span>
        </p>
        {result.mode === 'offline' && <Notice tone="warning">{words.offlineHelp}</Notice>}
        <Checks checks={result.checks} />
      </div>
      <Section
        title={words.cases}
        aside={<Checkbox label={words.onlyFailures} value={onlyFailures} onChange={toggle} />}
      >
        {cases.length === 0 && <p class="muted">{shellWords.noMatch}</p>}
        <InParts items={cases}>{(shown) => <div class="card disclosures">{shown.map(drawCase)}</div>}</InParts>
      </Section>
    </div>
  );
}

export function EvalPage({ id }: { id: string }) {
  const address = path`/evals/${id}`;
  const live = useLive((client) => client.get<Eval>(address), changesEvals);
  const result = live.value;
  const cancel = confirmation(words.cancel, id, words.cancelHelp, (client) => client.post(`${address}/cancel`));
  const remove = confirmation(words.delete, id, words.deleteHelp, async (client) => {
    await client.delete(address);
    navigate(link(['evals']));
  });
  const action =
    result?.status === 'running'
      ? { label: words.cancel, icon: CircleSlash, danger: true, run: cancel }
      : result && { label: words.delete, icon: Trash, danger: true, run: remove };
  useCommands([action]);
  return (
    <>
      <PageHeader
        title={result?.title ? `${id}: ${result.title}` : id}
        parent={{ label: shellWords.evals, href: link(['evals']) }}
        badge={result && <StatusBadge status={result.status} />}
      >
        {action && <Menu items={[action]} />}
      </PageHeader>
      {result ? <Results of={result} /> : <Missing live={live} />}
    </>
  );
}
