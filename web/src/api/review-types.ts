// The parts of the REST API for reviewing, auditing, creating and landing.
import type { AuditItem, Budget, Change, Gate, Role } from './types';

export interface AuthoredChange extends Change {
  /** The Workers that changed it, the latest first. An attempt's diff has none. */
  tasks?: string[];
}

export interface Diff {
  /** Trees. */
  from: string;
  to: string;
  files: AuthoredChange[];
  patch: string;
  truncated: boolean;
}

export const severities = ['P0', 'P1', 'P2', 'P3'] as const;
export type Severity = (typeof severities)[number];
export type FindingStatus = 'open' | 'resolved' | 'dismissed';

export interface Finding {
  id: string;
  severity: Severity;
  status: FindingStatus;
  title: string;
  file: string;
  /** In `tree`; 0 for the whole file. */
  line: number;
  tree: string;
  evidence: string;
  recommendation: string;
  /** The task that raised it, if one did. */
  task_id: string;
  source: string;
  worker: string;
  reason: string;
  created_at: string;
}

export type AuditList = 'violations' | 'conflicts' | 'warnings' | 'caught';

export interface Audit extends Record<AuditList, (AuditItem & { attempt?: number })[]> {
  gate: Gate;
  changed_files: AuthoredChange[];
  accepted: { paths: string[]; reason: string }[];
}

export interface Limits {
  verify: string[];
  setup: string[];
  copy: string[];
  exemptions: string[];
  max_parallel: number;
  max_attempts: number;
  max_rounds: number;
  timeout_ms: number;
  stall_timeout_ms: number;
  on_approval: 'wait' | 'deny' | 'fail';
  budget: Budget;
  task_budget: Budget;
}

export interface PlannedCard {
  id: string;
  role: Role;
  title: string;
  agent: string;
  command: string;
  dependencies: string[];
  allowed_paths: string[];
  forbidden_paths: string[];
}

export interface Plan {
  base: string;
  from_working_tree: boolean;
  settings: Limits;
  tasks: PlannedCard[];
  warnings: string[];
  obstacles: string[];
}

export interface DocumentError {
  code: string;
  detail: string;
  /** 0 if it is about no line of the document. */
  line: number;
}

/** Of a run file or of a card. */
export interface Preview {
  error: DocumentError | null;
  plan?: Plan;
  card?: PlannedCard;
}

export interface ScopeMatch {
  total: number;
  blocked: number;
  files: { path: string; blocked: boolean }[];
  unmatched: string[];
}

export interface Settings {
  user: {
    file: string;
    default_agent: string;
    sandbox: { level: string; writable: string[]; readable: string[] };
    pass_env: string[];
    notify: boolean;
    retention_ms: number;
    pool_size: number;
  };
  project: { file: string; settings: Limits; detected: string[] };
  clients: string[];
}

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'broken';
  detail: string;
  mend: string;
}
