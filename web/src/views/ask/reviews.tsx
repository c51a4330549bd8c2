// What a Leader made of a Worker's deliverable.
import { useContext } from 'preact/hooks';

import type { Attempt } from '../../api/types';
import { RunTasks, useTaskDetail } from '../../state/tasks';
import { words } from '../../strings/ask';
import { inOwnLanguage } from '../../strings/daemon';
import { Section } from '../../ui/blocks';
import { Markdown } from '../../ui/markdown';
import { Prose } from '../../ui/prose';
import { Badge, StatusBadge } from '../../ui/status';

interface Judgement {
  verdict?: 'accept' | 'return';
  feedback?: string;
}

const judgementOf = ({ decision }: Attempt) => JSON.parse(decision || '{}') as Judgement;

/** A verdict counts only if its attempt was completed. */
const isReturn = (attempt: Attempt) => attempt.status === 'completed' && judgementOf(attempt).verdict === 'return';
const isAcceptance = (attempt: Attempt) => attempt.status === 'completed' && judgementOf(attempt).verdict === 'accept';

function Verdict({ attempt }: { attempt: Attempt }) {
  const { status, code, agent } = attempt;
  if (status === 'running') return <StatusBadge status="running" />;
  if (agent === 'owner' && status === 'completed') return <StatusBadge status="passed" label={words.takenByYou} />;
  if (isAcceptance(attempt)) return <StatusBadge status="passed" label={words.accepted} />;
  if (isReturn(attempt)) return <StatusBadge status="blocked" label={words.returned} />;
  return <StatusBadge status="failed" label={code === 'not_accepted' ? words.notAccepted : words.noVerdict} />;
}

/** Where a deliverable stands, from the task that reviews it. */
export function Standing({ runId, review, accepted }: { runId: string; review: string; accepted: boolean | null }) {
  const history = useTaskDetail(runId, review).value?.history ?? [];
  const returns = history.filter(isReturn).length;
  const last = history.at(-1);
  return (
    <>
      {accepted && last && (
        <StatusBadge status="passed" label={isAcceptance(last) ? words.accepted : words.takenByYou} />
      )}
      {accepted === false && <StatusBadge status="failed" label={words.notAccepted} />}
      {returns > 0 && <Badge tone={accepted ? 'neutral' : 'warning'}>{words.returnedTimes(returns)}</Badge>}
    </>
  );
}

export function Review({ attempt }: { attempt: Attempt }) {
  const { feedback } = judgementOf(attempt);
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
