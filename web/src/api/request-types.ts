// The parts of the REST API for requests, their plans and answers, and the threads about them.
import type { ResearchPlan } from './research-types';
import type { PlannedCard } from './review-types';
import type { Approval, Card, Quote, Role, Task, TaskStatus, Usage } from './types';

export interface Attachment {
  name: string;
  kind: 'text' | 'csv' | 'xlsx' | 'pdf' | 'image' | 'other';
  size: number;
}

export interface Upload extends Attachment {
  id: string;
}

export type ProposedCard = Omit<PlannedCard & Card, 'forbidden_paths'> &
  Pick<Task, 'member' | 'reviews'> & { blocked_paths: string[] };

/** Its other keys, such as `hire` and `schedules`, are shown as they come. */
export interface ProposedPlan extends Record<string, unknown> {
  reason: string;
  workspace: 'branch' | 'folder';
  verify: string[];
  setup: string[];
}

export interface Proposal extends Approval {
  plan: ProposedPlan;
  /** All that approving starts, the Leader's too. */
  cards: ProposedCard[];
}

export interface ResearchProposal extends Approval {
  subject: 'research';
  plan: ResearchPlan;
}

export type AnyProposal = Proposal | ResearchProposal;
export const isResearch = (proposal: AnyProposal): proposal is ResearchProposal => proposal.subject === 'research';

export interface Effort {
  attempts: number;
  duration_ms: number;
  usage: Usage | null;
}

export interface AnswerStep extends Effort {
  task: string;
  title: string;
  role: Role;
  member: string;
  status: TaskStatus;
  /** Null unless a Leader has judged it. */
  accepted: boolean | null;
  models: string[];
}

export interface Answer extends Omit<Effort, 'attempts'> {
  text: string;
  /** Who wrote it; "" if agentd put it together from the steps' reports. */
  task: string;
  steps: AnswerStep[];
  models: (Effort & { model: string })[];
}

export interface Thread {
  id: string;
  parent: string;
  quote: Quote | null;
  title: string;
  created_at: string;
  questions: { task: string; text: string; status: TaskStatus; reason: string; answer: string }[];
}
