// A run's attempts. There may be thousands, so after the first fetch only the tasks that changed are fetched again.
import { useRef } from 'preact/hooks';

import { startOf } from '../api/attempt-times';
import { type Client, path } from '../api/client';
import type { AttemptSummary, DaemonEvent, TaskDetail } from '../api/types';
import { eventsOf, useLive } from './live';

const mostFetchedSingly = 12;

/** In the order in which they started. */
export function useAttempts(runId: string) {
  const changed = useRef(new Set<string>());
  // Each connection has a client of its own, and starts afresh.
  const known = useRef(new WeakMap<Client, AttemptSummary[]>());

  const load = async (client: Client) => {
    const ids = changed.current;
    const before = known.current.get(client);
    changed.current = new Set();
    known.current.delete(client); // If this fails, `ids` are lost.
    let attempts: AttemptSummary[];
    if (before && ids.size <= mostFetchedSingly) {
      const tasks = await Promise.all([...ids].map((id) => client.get<TaskDetail>(path`/runs/${runId}/tasks/${id}`)));
      attempts = [...before.filter((attempt) => !ids.has(attempt.task_id)), ...tasks.flatMap((task) => task.history)];
    } else {
      attempts = await client.all<AttemptSummary>(path`/runs/${runId}/attempts`);
    }
    attempts.sort((left, right) => startOf(left) - startOf(right) || left.task_id.localeCompare(right.task_id));
    known.current.set(client, attempts);
    return attempts;
  };
  const affects = (event: DaemonEvent) => {
    if (!event.task || !eventsOf(runId, 'attempt.')(event)) return false;
    changed.current.add(event.task);
    return true;
  };
  return useLive(load, affects, [runId]);
}
