// What the board, the graph and the task's page say about a task.
import { Eye, FlaskConical, Hammer, ListTodo, Telescope } from 'lucide-preact';

import type { Run, Task } from '../api/types';
import { common } from '../strings/common';
import { words } from '../strings/tasks';
import { Empty } from '../ui/blocks';

const mostNamed = 2;

export const roleIcons = { Explorer: Telescope, Worker: Hammer, Reviewer: Eye, Verifier: FlaskConical };

export const agentOf = (task: { agent: string }) => task.agent || common.outsideAgent;
export const byId = (tasks: Task[]) => new Map(tasks.map((task) => [task.id, task]));
export const phaseOf = (task: Task) => words.phases[task.phase] ?? common.status.running;

export function matches(task: Task, filter: string) {
  return `${task.id} ${task.title} ${task.agent} ${task.role}`.toLowerCase().includes(filter.toLowerCase());
}

/** What it is doing, what it waits for, or why it stopped. */
export function situationOf(task: Task, run: Run, tasks: Map<string, Task>) {
  if (task.status === 'running') return phaseOf(task);
  if (task.status !== 'pending') return task.reason;
  const unmet = task.dependencies.filter((id) => tasks.get(id)?.status !== 'completed');
  if (unmet.length > 0) {
    return words.waitsFor(unmet.slice(0, mostNamed).join(', '), Math.max(unmet.length - mostNamed, 0));
  }
  if (run.paused) return words.waitsForResume;
  return task.reason || (task.agent ? words.ready : words.waitsForClaim);
}

export function NoTasks() {
  return <Empty icon={ListTodo} title={words.none} help={words.noneHelp} />;
}
