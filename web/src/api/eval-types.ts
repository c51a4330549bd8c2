// The parts of the REST API for evaluations.

export interface EvalCheck {
  name: string;
  /** With "error", it could not be evaluated. */
  status: 'passed' | 'failed' | 'error';
  reason: string;
  evidence: string[];
  deduction: number;
  /** Whether it fails its case outright. */
  decisive: boolean;
}

export type CaseStatus = EvalCheck['status'] | 'pending';

export interface EvalCase {
  id: string;
  kind: string;
  name: string;
  category: string;
  priority: string;
  file: string;
  status: CaseStatus;
  reason: string;
  score: number | null;
  baseline_score: number | null;
  /** Means over its trials. */
  metrics: Record<string, number>;
  duration_ms: number;
  trials: { status: CaseStatus; score: number | null; runs: string[]; checks: EvalCheck[] }[];
  /** Those across its trials. */
  checks: EvalCheck[];
}

export interface EvalSummary {
  id: string;
  title: string;
  status: 'running' | 'passed' | 'failed' | 'cancelled' | 'interrupted';
  mode: 'offline' | 'live';
  agent: string;
  model: string;
  live_search: boolean;
  repeats: number;
  created_at: string;
  counts: Record<CaseStatus | 'total', number>;
  score: number | null;
  compared_with: string;
  checks: EvalCheck[];
}

export interface Eval extends EvalSummary {
  cases: EvalCase[];
}
