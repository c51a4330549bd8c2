// How agentd is set up. The files are the way to change that, so this page only shows them.
import './settings.css';

import { Play, RefreshCw } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { path } from '../api/client';
import type { Diagnosis, Settings } from '../api/review-types';
import type { Agent, Budget, Page } from '../api/types';
import { act } from '../state/action';
import { type Live, never, useLive } from '../state/live';
import { words as deliveryWords } from '../strings/delivery';
import { formatCost, formatCount, formatDuration, formatTime } from '../strings/format';
import { words } from '../strings/settings';
import { Loading, Notice, Properties, Section } from '../ui/blocks';
import { Button } from '../ui/button';
import { Prose } from '../ui/prose';
import { Badge, StatusIcon } from '../ui/status';
import { PageHeader } from './page-header';
import { Preferences } from './preferences';

const dayMs = 86_400_000;

/** One part failing, as for a mistake in a file, leaves the others to be read. */
function Part<Value>({ live, children }: { live: Live<Value>; children: (value: Value) => ComponentChildren }) {
  if (live.value) return <div class="card settings-part">{children(live.value)}</div>;
  return live.error ? <Notice tone="bad">{live.error.message}</Notice> : <Loading />;
}

function AgentLine({ agent, usual, onResumed }: { agent: Agent; usual: boolean; onResumed: () => void }) {
  const resume = () => {
    act((client) => client.post(path`/agents/${agent.name}/resume`).then(onResumed));
  };
  const facts = [
    agent.program,
    agent.model,
    agent.runtime !== 'command' && words.auth[agent.auth],
    agent.max_parallel > 0 && words.atMost(agent.max_parallel),
    agent.fallback && words.fallsBackTo(agent.fallback),
  ];
  return (
    <li>
      <strong class="row">
        {agent.name}
        {usual && <Badge tone="active">{words.usual}</Badge>}
      </strong>
      <div>
        <p class="facts">{facts.map((fact) => fact && <span>{fact}</span>)}</p>
        {agent.paused_until && (
          <p class="small tone-warning">{words.pausedUntil(formatTime(agent.paused_until), agent.pause_reason)}</p>
        )}
      </div>
      {agent.paused_until ? (
        <Button icon={Play} onClick={resume}>
          {words.resume}
        </Button>
      ) : (
        <Badge tone={agent.installed ? 'good' : 'neutral'}>
          {agent.installed ? words.installed : words.notInstalled}
        </Badge>
      )}
    </li>
  );
}

const listed = (items: string[]) => items.length > 0 && items.map((item) => <p class="mono">{item}</p>);

function budgetText({ cost_usd, tokens, time_ms }: Budget) {
  const limits = [
    cost_usd && formatCost(cost_usd),
    tokens && words.tokens(formatCount(tokens)),
    time_ms && formatDuration(time_ms),
  ];
  return limits.filter(Boolean).join(', ') || words.none;
}

function Project({ settings, detected }: Settings['project']) {
  const name = (key: 'setup' | 'verify') => (detected.includes(key) ? words.detected(words[key]) : words[key]);
  return (
    <Properties
      items={[
        [name('verify'), listed(settings.verify) || words.none],
        [name('setup'), listed(settings.setup) || words.none],
        [words.copy, listed(settings.copy)],
        [words.exemptions, listed(settings.exemptions)],
        [words.maxParallel, String(settings.max_parallel)],
        [words.maxAttempts, String(settings.max_attempts)],
        [words.maxRounds, String(settings.max_rounds)],
        [words.timeout, formatDuration(settings.timeout_ms)],
        [words.stallTimeout, settings.stall_timeout_ms > 0 && formatDuration(settings.stall_timeout_ms)],
        [words.budget, budgetText(settings.budget)],
        [words.taskBudget, budgetText(settings.task_budget)],
        [words.onApproval, words.policies[settings.on_approval]],
      ]}
    />
  );
}

function Machine({ sandbox, pass_env, notify, retention_ms, pool_size }: Settings['user']) {
  return (
    <Properties
      items={[
        [
          words.sandbox,
          <span class={sandbox.level === 'off' ? 'tone-warning' : undefined}>{words.levels[sandbox.level]}</span>,
        ],
        [words.writable, listed(sandbox.writable)],
        [words.readable, listed(sandbox.readable)],
        [words.passEnv, listed(pass_env)],
        [words.notify, notify ? words.set : words.none],
        [words.retention, retention_ms % dayMs ? formatDuration(retention_ms) : words.days(retention_ms / dayMs)],
        [words.poolSize, String(pool_size)],
      ]}
    />
  );
}

const healths = { broken: 'failed', warning: 'blocked', ok: 'passed' } as const;

function Doctor({ checks }: { checks: Diagnosis[] }) {
  const worstFirst = Object.keys(healths).flatMap((health) => checks.filter((check) => check.status === health));
  return (
    <ul class="settings-list">
      {worstFirst.map(({ name, status, detail, mend }) => (
        <li>
          <strong class="row">
            <StatusIcon status={healths[status]} />
            <span class="unseen">{words.health[status]}</span>
            {name}
          </strong>
          <div>
            <p class={status === 'ok' ? 'muted' : undefined}>
              <Prose text={detail} />
            </p>
            {mend && (
              <p class="small muted">
                <Prose text={words.mend(mend)} />
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

export function SettingsPage() {
  const [looks, setLooks] = useState(0);
  const lookAgain = () => {
    setLooks(looks + 1);
  };
  const settings = useLive((client) => client.get<Settings>('/settings'), never, [looks]);
  const agents = useLive(
    (client) => client.get<Page<Agent>>('/agents'),
    (event) => event.type.startsWith('agent.'),
    [looks],
  );
  const doctor = useLive((client) => client.get<{ checks: Diagnosis[] }>('/doctor'), never, [looks]);
  const file = (name?: string) => (
    <span class="mono muted one-line" title={name}>
      {name}
    </span>
  );
  return (
    <>
      <PageHeader title={deliveryWords.settings}>
        <Button icon={RefreshCw} onClick={lookAgain}>
          {words.lookAgain}
        </Button>
      </PageHeader>
      <div class="page settings">
        <Section title={words.panel}>
          <div class="card settings-part">
            <Preferences />
          </div>
        </Section>
        <Section title={words.agents} aside={file(settings.value?.user.file)}>
          <Part live={agents}>
            {({ items }) => (
              <ul class="settings-list">
                {items.map((agent) => (
                  <AgentLine
                    key={agent.name}
                    agent={agent}
                    usual={agent.name === settings.value?.user.default_agent}
                    onResumed={lookAgain}
                  />
                ))}
              </ul>
            )}
          </Part>
        </Section>
        <Section title={words.limits} aside={file(settings.value?.project.file)}>
          <Part live={settings}>{({ project }) => <Project {...project} />}</Part>
        </Section>
        {settings.value && (
          <Section title={words.machine} aside={file(settings.value.user.file)}>
            <Part live={settings}>{({ user }) => <Machine {...user} />}</Part>
          </Section>
        )}
        <Section title={words.doctor}>
          <Part live={doctor}>{({ checks }) => <Doctor checks={checks} />}</Part>
        </Section>
      </div>
    </>
  );
}
