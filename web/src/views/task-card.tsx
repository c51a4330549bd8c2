import { useContext } from 'preact/hooks';

import { durationOf } from '../api/attempt-times';
import type { Attempt } from '../api/types';
import { useNow } from '../state/clock';
import { setQuery, taskLink } from '../state/route';
import { RunTasks } from '../state/tasks';
import { words as askWords } from '../strings/ask';
import { common } from '../strings/common';
import { formatCost, formatDuration } from '../strings/format';
import { words } from '../strings/task';
import { Properties, Section } from '../ui/blocks';
import { Markdown } from '../ui/markdown';
import { Prose } from '../ui/prose';
import { StatusIcon } from '../ui/status';
import type { TaskProps } from './registry';
import { tokensOfAttempt } from './spend';
import { agentOf, byId } from './task-facts';

const mostDependencies = 30;

function codes(texts: string[]) {
  return (
    texts.length > 0 && (
      <span class="codes">
        {texts.map((text) => (
          <code>{text}</code>
        ))}
      </span>
    )
  );
}

function Dependencies({ runId, ids }: { runId: string; ids: string[] }) {
  const tasks = byId(useContext(RunTasks));
  return (
    <>
      {ids.slice(0, mostDependencies).map((id) => (
        <a class="dependency row" href={taskLink(runId, id)}>
          <StatusIcon status={tasks.get(id)?.status ?? 'pending'} />
          <span class="one-line">{id}</span>
        </a>
      ))}
      {ids.length > mostDependencies && <span class="muted">+{ids.length - mostDependencies}</span>}
    </>
  );
}

function AttemptButton({ attempt, isShown, isLast }: { attempt: Attempt; isShown: boolean; isLast: boolean }) {
  const now = useNow(attempt.status === 'running');
  const show = () => {
    setQuery({ attempt: isLast ? undefined : attempt.number });
  };
  return (
    <button type="button" class="attempt" aria-pressed={isShown} onClick={show}>
      <StatusIcon status={attempt.status} />
      <span class="row">
        <span class="grow">{words.attempt(attempt.number)}</span>
        <span class="small muted">{common.status[attempt.status]}</span>
      </span>
      <span class="facts">
        <span>{agentOf(attempt)}</span>
        <span>{formatDuration(durationOf(attempt, now))}</span>
        {attempt.usage && <span>{words.tokens(tokensOfAttempt(attempt))}</span>}
        {attempt.usage && (
          <span>{attempt.usage.cost_usd === null ? words.unknownCost : formatCost(attempt.usage.cost_usd)}</span>
        )}
      </span>
      {attempt.reason && (
        <span class="small muted two-lines">
          <Prose text={attempt.reason} />
        </span>
      )}
    </button>
  );
}

export function TaskCard({ run, task, attempt }: TaskProps) {
  const { card } = task;
  return (
    <aside class="task-aside" aria-label={words.card} tabIndex={0}>
      {card.objective && (
        <Section title={words.objective}>
          <Markdown text={card.objective} />
        </Section>
      )}
      <Properties
        items={[
          [words.id, task.id],
          [words.role, common.role[task.role]],
          [askWords.member, task.member],
          card.command ? [words.command, codes([card.command])] : [words.agent, agentOf(task)],
          [words.scope, task.role === 'Worker' && codes(task.allowed_paths)],
          [words.blocked, codes(card.forbidden_paths)],
          [words.verify, codes(card.verify)],
          [words.skills, codes(card.may_use_skills)],
          [words.dependencies, task.dependencies.length > 0 && <Dependencies runId={run.id} ids={task.dependencies} />],
          [words.sandbox, attempt?.sandbox],
        ]}
      />
      {task.history.length > 0 && (
        <Section title={words.attempts}>
          <div>
            {task.history.toReversed().map((past, index) => (
              <AttemptButton key={past.number} attempt={past} isShown={past === attempt} isLast={index === 0} />
            ))}
          </div>
        </Section>
      )}
      {card.context && (
        <details>
          <summary class="muted">{words.context}</summary>
          <Markdown text={card.context} />
        </details>
      )}
    </aside>
  );
}
