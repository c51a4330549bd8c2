// What the board, the graph and the task's page say about a task.
import {
  BookSearch,
  Crown,
  DraftingCompass,
  Eye,
  FlaskConical,
  Hammer,
  ListTodo,
  Signpost,
  Telescope,
} from 'lucide-preact';
import { useContext, useMemo } from 'preact/hooks';

import type { Role, Run, Task } from '../api/types';
import { RunTasks } from '../state/tasks';
import { useApprovals } from '../state/workspace';
import { words as askWords } from '../strings/ask';
import { common } from '../strings/common';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/tasks';
import { Empty } from '../ui/blocks';
import { type Tone, toneOf } from '../ui/status';

const mostNamed = 2;

export const roleIcons = {
  Explorer: Telescope,
  Worker: Hammer,
  Reviewer: Eye,
  Verifier: FlaskConical,
  Router: Signpost,
  Planner: DraftingCompass,
  Leader: Crown,
  Researcher: BookSearch,
};

export const agentOf = (task: { agent: string }) => task.agent || common.outsideAgent;
export const byId = (tasks: Task[]) => new Map(tasks.map((task) => [task.id, task]));
/** One that has put questions or a plan to the person is not stuck. */
export const statusOf = (task: Task) => (task.phase === 'deciding' ? 'waiting' : task.status);
export const shapesPlan = ({ role }: { role: Role }) => role === 'Router' || role === 'Planner';
/** The daemon names the tasks that it adds itself. */
export const titleOf = (task: { role: Role; title: string }) =>
  shapesPlan(task) || ['Leader', 'Researcher'].includes(task.role) || task.title === 'Write the report'
    ? inOwnLanguage(task.title)
    : task.title;
export const phaseOf = (task: Task) => words.phases[task.phase] ?? common.status.running;

export function matches(task: Task, filter: string) {
  return `${task.id} ${task.title} ${task.agent} ${task.role}`.toLowerCase().includes(filter.toLowerCase());
}

function waitOf(task: Task, run: Run, tasks: Map<string, Task>) {
  const unmet = task.dependencies.filter((id) => tasks.get(id)?.status !== 'completed');
  if (unmet.length > 0) {
    return words.waitsFor(unmet.slice(0, mostNamed).join(', '), Math.max(unmet.length - mostNamed, 0));
  }
  if (run.paused) return words.waitsForResume;
  if (run.queued_behind) return words.waitsForRun(run.queued_behind);
  return task.reason || (task.agent ? words.ready : words.waitsForClaim);
}

/** Whether this is the Leader's review of `worker`, and has ended without accepting it. */
const withholdsAcceptance = (review: Task | undefined, worker: string) =>
  review?.reviews === worker && ['blocked', 'failed', 'cancelled'].includes(review.status);

export interface Situation {
  text: string;
  tone: Tone;
}

/** Gives the way to tell what a task is doing, what it waits for, or why it stopped. */
export function useSituations(run: Run) {
  const tasks = useContext(RunTasks);
  const index = useMemo(() => byId(tasks), [tasks]);
  const approvals = useApprovals(run.id);
  return (task: Task): Situation => {
    const asked = approvals.find((approval) => approval.task_id === task.id);
    if (asked) return { text: words.asksFor[asked.code] ?? words.asks, tone: 'warning' };
    if (task.status === 'completed' && withholdsAcceptance(index.get(`${task.id}.review`), task.id))
      return { text: askWords.notAccepted, tone: 'bad' };
    if (task.ready && task.agent && approvals.some(({ code }) => code === 'run_budget'))
      return { text: words.waitsForBudget, tone: 'warning' };
    const text =
      task.status === 'running' ? phaseOf(task) : task.status === 'pending' ? waitOf(task, run, index) : task.reason;
    return { text: inOwnLanguage(text), tone: toneOf(task.status) };
  };
}

export function NoTasks() {
  return <Empty icon={ListTodo} title={words.none} help={words.noneHelp} />;
}
