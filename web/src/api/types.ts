// The parts of the REST API that the panel reads. /api/v1/openapi.json describes all of it.

export type RunStatus = 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';
export type TaskStatus = 'pending' | 'running' | 'completed' | 'blocked' | 'failed' | 'cancelled';
export type AttemptStatus = 'running' | 'completed' | 'failed' | 'blocked' | 'cancelled' | 'interrupted';
export type GateStatus = 'pending' | 'running' | 'passed' | 'failed';
export type CheckStatus = 'passed' | 'failed' | 'not_run';
export type Status = RunStatus | TaskStatus | AttemptStatus | GateStatus | CheckStatus | 'paused';
export type Basis = 'observed' | 'reported' | 'none';
export type Role = 'Explorer' | 'Worker' | 'Reviewer' | 'Verifier' | 'Router' | 'Planner' | 'Leader' | 'Researcher';

export const gateIds = [
  'explorers_complete',
  'workers_complete',
  'review_complete',
  'verify_complete',
  'scope_audit',
  'final_delivery',
] as const;
export type GateId = (typeof gateIds)[number];

export interface Gate {
  status: GateStatus;
  basis: Basis;
  reason: string;
  waived: boolean;
}

export interface Usage {
  /** Cached ones included. */
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  /** Null if it is unknown, which is not zero. */
  cost_usd: number | null;
}

/** 0 is no limit. */
export interface Budget {
  cost_usd: number;
  tokens: number;
  time_ms: number;
}

export interface Check {
  command: string;
  status: CheckStatus;
  reason: string;
  duration_ms: number;
  /** Its end; the whole is in the log. */
  output: string;
}

export interface Verification {
  number: number;
  tree: string;
  status: GateStatus;
  checks: Check[];
}

export type RequestRoute = 'undecided' | 'answer' | 'quick' | 'plan' | 'system' | 'research';

/** Selected text in a run's result: in a task's report, in a file, or with neither in the answer. */
export interface Quote {
  text: string;
  task?: string;
  file?: string;
}

/** The first point at which a run differs from another. */
export interface Divergence {
  /** Empty for the run as a whole. */
  task: string;
  attempt: number;
  subject: string;
  reason: string;
  expected: string;
  actual: string;
}

export interface Replay {
  /** The original's id, in the store that recorded it. */
  of: string;
  /** The task at which it goes on live, or "". */
  from: string;
  from_bundle: boolean;
  status: 'replaying' | 'identical' | 'diverged' | 'live';
  divergence: Divergence | null;
}

export interface Run {
  id: string;
  kind: 'work' | 'chat' | 'thread';
  title: string;
  status: RunStatus;
  reason: string;
  paused: boolean;
  rounds: number;
  workspace: 'branch' | 'checkout' | 'folder';
  /** Empty if it has none. */
  branch: string;
  target: string;
  base: string;
  tip: string;
  tree: string;
  from_working_tree: boolean;
  changed: boolean;
  /** Null unless it started from words. */
  request: { text: string; yes: boolean; route: RequestRoute; reason: string } | null;
  studio: string;
  /** The run whose result it iterates on or asks about. */
  parent: string;
  quote: Quote | null;
  attachments: string[];
  schedule: string;
  queued_behind: string;
  research: { sources: string[]; iteration: number; max_iterations: number; canned: boolean } | null;
  replay: Replay | null;
  /** The evaluation that it is a case of. */
  eval: string;
  gates: Record<GateId, Gate>;
  counts: Record<TaskStatus | 'total', number>;
  /** `priced` and `unpriced` count the agents' attempts, by whether their cost is known. */
  spent: Usage & { known_cost_usd: number; priced: number; unpriced: number; time_ms: number };
  settings: {
    /** `verify` for a review of an existing change. */
    mode: string;
    verify: string[];
    agent: string;
    max_parallel: number;
    max_attempts: number;
    max_rounds: number;
    concurrency_key: string;
    budget: Budget;
  };
  base_checks: Check[];
  warnings: string[];
  /** `commit` is empty if the change was left uncommitted. */
  landing: { target: string; commit: string } | null;
  created_at: string;
  ended_at: string;
}

export interface Task {
  id: string;
  role: Role;
  title: string;
  /** "command", an agent's name, or "" for an outside agent. */
  agent: string;
  /** Of the run's studio. */
  member: string;
  /** For a Leader, the Worker whose deliverable it judges. */
  reviews: string;
  status: TaskStatus;
  phase: string;
  reason: string;
  ready: boolean;
  attempts: number;
  allowed_paths: string[];
  dependencies: string[];
}

export interface Card {
  objective: string;
  context: string;
  command: string;
  /** Those that the card blocks besides the defaults. */
  forbidden_paths: string[];
  required_paths: string[];
  allowed_commands: string[];
  may_use_skills: string[];
  stop_conditions: string[];
  verify: string[];
}

export interface AuditItem {
  reason: string;
  path: string;
  task_id: string;
  detail: string;
}

export interface Change {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

export interface AttemptSummary {
  task_id: string;
  number: number;
  status: AttemptStatus;
  code: string;
  agent: string;
  started_at: string;
  ended_at: string;
  usage: Usage | null;
}

export interface Attempt extends AttemptSummary {
  reason: string;
  feedback: string;
  sandbox: string;
  result: { summary: string; handoff_notes: string; risks: string[]; blockers: string[] } | null;
  /** The JSON of a Router's, Planner's or Leader's call, or "". */
  decision: string;
  audit: { changes: Change[]; violations: AuditItem[]; conflicts: AuditItem[]; warnings: AuditItem[] } | null;
  checks: Check[];
}

export interface TaskDetail extends Task {
  card: Card;
  history: Attempt[];
}

export interface Step {
  time: string;
  kind: 'message' | 'thought' | 'command' | 'edit' | 'read' | 'tool' | 'notice' | 'refusal' | 'note';
  title: string;
  detail: string;
  failed: boolean;
}

export interface LogPart {
  text: string;
  offset: number;
  next_offset: number;
  /** Of the whole log, in bytes. */
  size: number;
  growing: boolean;
}

export interface Approval {
  id: string;
  run_id: string;
  /** Empty for a run's own. */
  task_id: string;
  kind: 'skill' | 'scope' | 'blocker' | 'budget' | 'plan' | 'question';
  status: 'pending' | 'approved' | 'denied' | 'withdrawn';
  summary: string;
  code: string;
  /** What it is about, such as the Worker whose deliverable was not accepted. */
  subject: string;
  detail: string;
  reason: string;
  risk: string;
  requested_skill: string;
  scope: string[];
  choices: string[];
  questions: string[];
  answers: string[];
  decision_note: string;
  budget: Budget;
  created_at: string;
}

export interface Agent {
  name: string;
  runtime: string;
  /** Of a built-in one. */
  description?: string;
  program: string;
  model: string;
  auth: string;
  installed: boolean;
  max_parallel: number;
  fallback: string;
  paused_until: string;
  pause_reason: string;
}

export interface Daemon {
  version: string;
  repository: string;
  last_seq: number;
}

export interface DaemonEvent {
  seq: number;
  type: string;
  run: string | null;
  task: string | null;
  data: unknown;
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}
