// The parts of the REST API for traces and comparisons.
import type { Change, Divergence, RunStatus, TaskStatus, Usage } from './types';

export const spanKinds = [
  'run',
  'task',
  'attempt',
  'phase',
  'model',
  'tool',
  'search',
  'step',
  'check',
  'gate',
  'approval',
  'decision',
  'finding',
  'event',
] as const;
export type SpanKind = (typeof spanKinds)[number];

export interface TraceSpan {
  id: string;
  parent: string | null;
  depth: number;
  kind: SpanKind;
  name: string;
  task: string;
  attempt: number;
  /** Of the event that began it, or 0. */
  seq: number;
  /** From the run's start. */
  start_ms: number;
  /** Up to now while it is open, and 0 for an instant. */
  duration_ms: number;
  status: 'ok' | 'error' | 'open' | 'stopped';
  code: string;
  detail: string;
  usage: Usage | null;
}

export interface TraceSummary extends Usage {
  started_at: string;
  duration_ms: number;
  open_spans: number;
  model_calls: number;
  tool_calls: number;
  searches: number;
  errors: number;
  known_cost_usd: number;
}

export interface Trace {
  summary: TraceSummary;
  /** In tree order: a parent, then its children by their starts. */
  spans: TraceSpan[];
}

export interface ComparedRow {
  subject: string;
  /** 0 if it is about none. */
  attempt: number;
  left: string;
  right: string;
  same: boolean;
}

export interface ComparedStep {
  attempt: number;
  kind: 'prompt' | 'model' | 'tool' | 'search' | 'summary';
  name: string;
  hash: string;
  code: string;
  /** Its start. */
  text: string;
}

interface TaskSide {
  status: TaskStatus;
  attempts: number;
  duration_ms: number;
  cost_usd: number | null;
  tokens: number | null;
}

/** A side is null where only the other run has the task or step. */
export interface ComparedTask {
  id: string;
  same: boolean;
  left: TaskSide | null;
  right: TaskSide | null;
  rows: ComparedRow[];
  steps: { same: boolean; left: ComparedStep | null; right: ComparedStep | null }[];
}

export interface Total {
  metric:
    | 'duration_ms'
    | 'cost_usd'
    | 'input_tokens'
    | 'output_tokens'
    | 'attempts'
    | 'model_calls'
    | 'tool_calls'
    | 'searches'
    | 'errors';
  left: number | null;
  right: number | null;
  delta: number | null;
}

export interface Comparison extends Record<'left' | 'right', { id: string; title: string; status: RunStatus }> {
  identical: boolean;
  first_divergence: Divergence | null;
  rows: ComparedRow[];
  tasks: ComparedTask[];
  totals: Total[];
  /** How the right tree differs from the left. */
  files: Change[];
}
