import { durationOf } from '../api/attempt-times';
import type { AttemptSummary, Task } from '../api/types';

export type Linked = Pick<Task, 'id' | 'dependencies'>;

/** Each task after all that it depends on. */
export function inDependencyOrder<Item extends Linked>(tasks: Item[]) {
  const unmet = new Map(tasks.map((task) => [task.id, task.dependencies.length]));
  const dependents = new Map(tasks.map((task) => [task.id, [] as Item[]]));
  for (const task of tasks) for (const id of task.dependencies) dependents.get(id)?.push(task);
  const order = tasks.filter((task) => task.dependencies.length === 0);
  for (const task of order) {
    for (const next of dependents.get(task.id) ?? []) {
      const left = (unmet.get(next.id) ?? 0) - 1;
      unmet.set(next.id, left);
      if (left === 0) order.push(next);
    }
  }
  return order;
}

/**
 * The chain of tasks that takes longest, first to last, and the time spent on it so far. A task that has yet to complete
 * counts as at least the median of those that have.
 */
export function criticalPath(ordered: Task[], attempts: AttemptSummary[], now: number) {
  const spent = new Map<string, number>();
  for (const attempt of attempts)
    spent.set(attempt.task_id, (spent.get(attempt.task_id) ?? 0) + durationOf(attempt, now));
  const spentOn = (id: string) => spent.get(id) ?? 0;
  const finished = ordered.filter((task) => task.status === 'completed').map((task) => spentOn(task.id));
  const usual = finished.sort((left, right) => left - right)[Math.floor(finished.length / 2)] ?? 0;

  interface Chain {
    id: string;
    length: number;
    before: Chain | undefined;
  }
  const longer = (best: Chain | undefined, other: Chain | undefined) =>
    (other?.length ?? 0) > (best?.length ?? 0) ? other : best;
  const chains = new Map<string, Chain>();
  for (const { id, status, dependencies } of ordered) {
    const before = dependencies.map((other) => chains.get(other)).reduce(longer, undefined);
    const own = Math.max(spentOn(id), status === 'completed' ? 0 : usual, 1);
    chains.set(id, { id, length: own + (before?.length ?? 0), before });
  }
  const ids: string[] = [];
  for (let chain = [...chains.values()].reduce(longer, undefined); chain; chain = chain.before) ids.push(chain.id);
  return { ids: ids.reverse(), spentMs: ids.reduce((sum, id) => sum + spentOn(id), 0) };
}
