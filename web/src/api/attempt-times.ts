import type { AttemptSummary } from './types';

export const startOf = (attempt: AttemptSummary) => Date.parse(attempt.started_at);
export const endOf = (attempt: AttemptSummary, now: number) =>
  Math.max(attempt.ended_at ? Date.parse(attempt.ended_at) : now, startOf(attempt));
export const durationOf = (attempt: AttemptSummary, now: number) => endOf(attempt, now) - startOf(attempt);
