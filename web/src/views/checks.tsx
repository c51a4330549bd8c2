import './checks.css';

import { ChevronRight, FlaskConical } from 'lucide-preact';

import { path } from '../api/client';
import type { Check, Verification } from '../api/types';
import { eventsOf, useLive } from '../state/live';
import { route, setQuery } from '../state/route';
import { common } from '../strings/common';
import { formatDuration } from '../strings/format';
import { words } from '../strings/run';
import { words as taskWords } from '../strings/task';
import { Empty, Missing, Notice, Section } from '../ui/blocks';
import { Segments } from '../ui/fields';
import { Icon, StatusIcon } from '../ui/status';
import { Output } from '../ui/terminal-text';
import { Log } from './log';
import type { RunProps } from './registry';

export function CheckList({ checks, running }: { checks: Check[]; running?: boolean }) {
  return (
    <div class="checks">
      {checks.map(({ command, status, reason, duration_ms: duration, output }) => (
        <details open={status === 'failed' || (checks.length === 1 && !!output)}>
          <summary class="row" data-item>
            <Icon of={ChevronRight} tone="neutral" />
            <StatusIcon status={running ? 'running' : status} />
            <span class="mono grow">{command}</span>
            <span class="facts">
              <span>{reason || common.status[running ? 'running' : status]}</span>
              {status !== 'not_run' && <span>{formatDuration(duration)}</span>}
            </span>
          </summary>
          {output.trim() ? <Output text={output} /> : <p class="muted">{taskWords.noOutput}</p>}
        </details>
      ))}
    </div>
  );
}

/** Chooses between a view and the log behind it. The choice is part of the address. */
export function LogSwitch({ name, isLog }: { name: string; isLog: boolean }) {
  const options = [
    { value: '0', label: name },
    { value: '1', label: taskWords.rawLog },
  ];
  return (
    <Segments
      label={name}
      options={options}
      value={isLog ? '1' : '0'}
      onChange={(log) => {
        setQuery({ log });
      }}
    />
  );
}

export function RunChecks({ run }: RunProps) {
  const live = useLive(
    (client) => client.get<Verification>(path`/runs/${run.id}/checks`),
    eventsOf(run.id, 'checks.', 'gate.'),
    [run.id],
  );
  if (run.settings.verify.length === 0)
    return <Empty icon={FlaskConical} title={words.noChecks} help={words.noChecksHelp} />;
  if (!live.value) return <Missing live={live} />;

  const { number, checks, status, tree } = live.value;
  const isLog = route.value.query.log === '1';
  const choice = <LogSwitch name={words.results} isLog={isLog} />;
  if (isLog) {
    return (
      <Log
        key={number}
        route={path`/runs/${run.id}/log`}
        growing={status === 'running'}
        fileName={`${run.id}-checks.log`}
      >
        {choice}
      </Log>
    );
  }
  const planned = run.settings.verify.map((command): Check => ({
    command,
    status: 'not_run',
    reason: '',
    duration_ms: 0,
    output: '',
  }));
  return (
    <>
      <div class="toolbar">{choice}</div>
      <div class="page">
        <Section title={words.latestChecks}>
          {checks.length > 0 && tree !== run.tree && <Notice tone="warning">{words.staleChecks}</Notice>}
          <CheckList checks={checks.length > 0 ? checks : planned} running={status === 'running'} />
        </Section>
        {run.base_checks.length > 0 && (
          <Section title={words.baseChecks}>
            <CheckList checks={run.base_checks} />
          </Section>
        )}
      </div>
    </>
  );
}
