import { useState } from 'preact/hooks';

import { path } from '../../api/client';
import type { Proposal } from '../../api/request-types';
import type { Approval } from '../../api/types';
import { eventsOf, useLive } from '../../state/live';
import { words } from '../../strings/ask';
import { lazy } from '../../ui/lazy';

const PlanDetails = lazy(async () => (await import('./plan-details')).PlanDetails);

function exchangesOf({ kind, status, questions, answers, decision_note: note }: Approval) {
  if (kind === 'question' && status === 'approved')
    return questions.map((asked, index) => ({ asked, said: answers[index] }));
  if (status !== 'denied' || !note) return [];
  return kind === 'plan' || kind === 'question' ? [{ asked: questions.join('\n') || words.youSaid, said: note }] : [];
}

/** The answers and feedback that the person gave, and the plan that came of them. */
export function PlanHistory({ runId }: { runId: string }) {
  const [isOpen, setIsOpen] = useState(false);
  const load = useLive((client) => client.all<Approval>(path`/runs/${runId}/approvals`), eventsOf(runId, 'approval.'));
  const approvals = load.value?.toSorted((left, right) => left.created_at.localeCompare(right.created_at)) ?? [];
  const exchanges = approvals.flatMap(exchangesOf);
  const approved = approvals.findLast(({ kind, status }) => kind === 'plan' && status === 'approved');
  return (
    <>
      {exchanges.length > 0 && (
        <dl class="exchanges" aria-label={words.history}>
          {exchanges.map(({ asked, said }) => (
            <div>
              <dt class="small muted">{asked}</dt>
              <dd>{said}</dd>
            </div>
          ))}
        </dl>
      )}
      {approved && (
        <details
          onToggle={(event) => {
            setIsOpen(event.currentTarget.open);
          }}
        >
          <summary class="muted">{words.approvedPlan}</summary>
          {isOpen && <PlanDetails proposal={approved as Proposal} />}
        </details>
      )}
    </>
  );
}
