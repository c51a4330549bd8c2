// What a Leader made of a Worker's deliverable.
import { useContext } from 'preact/hooks';

import type { Attempt } from '../../api/types';
import { RunTasks, useTaskDetail } from '../../state/tasks';
import { words } from '../../strings/ask';
import { inOwnLanguage } from '../../strings/daemon';
import { Section } from '../../ui/blocks';
import { Markdown } from '../../ui/markdown';
import { Prose } from '../../ui/prose';
import { StatusBadge } from '../../ui/status';

/** A verdict counts only if its attempt came to an end that agentd took in. */
function Verdict({ attempt: { status, code, agent, decision } }: { attempt: Attempt }) {
  if (status === 'running') return <StatusBadge status="running" />;
  if (agent === 'owner' && status === 'completed') return <StatusBadge status="passed" label={words.takenByYou} />;
  if (decision?.verdict === 'accept' && status === 'completed')
    return <StatusBadge status="passed" label={words.accepted} />;
  if (code === 'not_accepted') return <StatusBadge status="failed" label={words.notAccepted} />;
  if (decision?.verdict === 'return') return <StatusBadge status="blocked" label={words.returned} />;
  return <StatusBadge status="failed" label={words.noVerdict} />;
}

export function Review({ attempt }: { attempt: Attempt }) {
  const feedback = attempt.decision?.feedback;
  return (
    <div class="leader-review">
      <p class="row">
        <Verdict attempt={attempt} />
        <span class="small muted">{words.review(attempt.number)}</span>
      </p>
      {feedback ? <Markdown text={feedback} /> : <Prose text={inOwnLanguage(attempt.reason)} />}
    </div>
  );
}

function History({ runId, id }: { runId: string; id: string }) {
  const history = useTaskDetail(runId, id).value?.history ?? [];
  if (history.length === 0) return null;
  return (
    <Section title={words.reviews}>
      {history.map((attempt) => (
        <Review key={attempt.number} attempt={attempt} />
      ))}
    </Section>
  );
}

/** Nothing, unless a Leader has looked at this Worker's work. */
export function Reviews({ runId, worker }: { runId: string; worker: string }) {
  const leader = useContext(RunTasks).find(({ reviews }) => reviews === worker);
  return leader ? <History runId={runId} id={leader.id} /> : null;
}
