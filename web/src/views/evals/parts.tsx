// What the list of evals and the page of one share.
import type { CaseStatus, EvalSummary } from '../../api/eval-types';
import type { DaemonEvent, Status } from '../../api/types';
import { words } from '../../strings/evals';
import { Badge } from '../../ui/status';

export const changesEvals = ({ type }: DaemonEvent) => type.startsWith('eval.');
export const formatScore = (score: number) => score.toFixed(2);

export const looks: Record<CaseStatus, Status> = {
  pending: 'pending',
  passed: 'passed',
  failed: 'failed',
  error: 'blocked',
};

export function ModeBadge({ mode }: Pick<EvalSummary, 'mode'>) {
  return <Badge tone={mode === 'live' ? 'active' : 'warning'}>{words.mode[mode]}</Badge>;
}

/** An offline eval's mean is left out, and so is its model: together they would read as a model's score. */
export function EvalFacts({ of: { mode, counts, score, agent, model, repeats, live_search } }: { of: EvalSummary }) {
  const facts = [
    words.passed(counts.passed, counts.total),
    counts.failed > 0 && words.failed(counts.failed),
    counts.error > 0 && words.errors(counts.error),
    repeats > 1 && words.repeats(repeats),
    ...(mode === 'live'
      ? [score !== null && words.mean(formatScore(score)), agent, model, live_search && words.liveSearch]
      : []),
  ];
  return <>{facts.map((fact) => fact && <span>{fact}</span>)}</>;
}
