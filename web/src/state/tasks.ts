// A run's tasks. There may be thousands, so a change of status is taken from its event, without fetching them again.
import { createContext } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { path } from '../api/client';
import type { DaemonEvent, Task, TaskDetail } from '../api/types';
import { onEvent } from './feed';
import { eventsOf, useLive } from './live';

const shortList = 1000;

/** The live tasks of the run that is shown. */
export const RunTasks = createContext<Task[]>([]);

export function useTasks(runId: string) {
  // Each task's newest change, for those that came after the list was asked for.
  const changes = useRef(new Map<string, Partial<Task>>());
  const [version, setVersion] = useState(0);
  const isShort = useRef(true);
  // A card can change while its task is pending, and the event holds only the task's state.
  const mayHaveNewCard = (event: DaemonEvent) =>
    isShort.current && eventsOf(runId, 'task.updated')(event) && (event.data as Task).status === 'pending';
  const live = useLive(
    async (client) => {
      const known = new Map(changes.current);
      const tasks = await client.all<Task>(path`/runs/${runId}/tasks`);
      isShort.current = tasks.length <= shortList;
      for (const [id, change] of known) if (changes.current.get(id) === change) changes.current.delete(id);
      return tasks;
    },
    (event) => eventsOf(runId, 'task.created', 'approval.decided')(event) || mayHaveNewCard(event),
    [runId],
  );
  useLayoutEffect(
    () =>
      onEvent(({ type, run, task, data, seq }) => {
        if (type !== 'task.updated' || run !== runId || task === null) return;
        changes.current.set(task, data as Partial<Task>);
        setVersion(seq);
      }),
    [runId],
  );
  const value = useMemo(
    () =>
      live.value?.map((task) => (changes.current.has(task.id) ? { ...task, ...changes.current.get(task.id) } : task)),
    [live.value, version],
  );
  return { value, error: live.error };
}

export function useTaskDetail(runId: string, id: string) {
  return useLive(
    (client) => client.get<TaskDetail>(path`/runs/${runId}/tasks/${id}`),
    (event) => event.run === runId && event.task === id,
    [runId, id],
  );
}
