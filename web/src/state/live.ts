// What views show always comes from the REST API: an event only says what to fetch again.
import { signal } from '@preact/signals';
import { useLayoutEffect, useState } from 'preact/hooks';

import { ApiError, Client } from '../api/client';
import type { DaemonEvent } from '../api/types';
import { jobsDone } from './action';
import { connection, onEvent } from './feed';
import { token } from './session';

const restMs = 25;
const retryMs = 2000;
const pollMs = 1000;

export interface Live<Value> {
  /** The last value that was fetched. It stays while the daemon is away. */
  value?: Value;
  error?: ApiError;
}

/** Calls during a job lead to one more run of it, however many they are. */
function coalesce(job: () => Promise<void>) {
  let wanted = false;
  let busy = false;
  const drain = async () => {
    while (wanted) {
      wanted = false;
      await job();
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    busy = false;
  };
  return () => {
    wanted = true;
    if (busy) return;
    busy = true;
    // After the other events that came with this one.
    queueMicrotask(() => void drain());
  };
}

/** Fetches a value now, after every reconnection, when `inputs` change, and after each event that `affects` it. */
export function useLive<Value>(
  load: (client: Client) => Promise<Value>,
  affects: (event: DaemonEvent) => boolean,
  inputs: unknown[] = [],
  /** For what changes without an event: fetches it each second too, while the tab is in sight. */
  polled = false,
): Live<Value> {
  const [live, setLive] = useState<Live<Value>>({});
  const online = connection.value === 'online';

  useLayoutEffect(() => {
    if (!online) return undefined;
    const stop = new AbortController();
    const client = new Client(token.value, stop.signal);
    const refresh = coalesce(async () => {
      try {
        const value = await load(client);
        if (!stop.signal.aborted) setLive({ value });
      } catch (error) {
        if (stop.signal.aborted) return;
        if (error instanceof ApiError) setLive({ error });
        if (!(error instanceof ApiError) || error.status >= 500) setTimeout(refresh, retryMs);
      }
    });
    const unsubscribe = onEvent((event) => {
      if (affects(event)) refresh();
    });
    const refreshIfSeen = () => {
      if (!document.hidden) refresh();
    };
    const poll = polled ? setInterval(refreshIfSeen, pollMs) : undefined;
    refresh();
    return () => {
      clearInterval(poll);
      unsubscribe();
      stop.abort();
    };
  }, [online, token.value, polled, ...inputs]);

  return live;
}

/** Counts the times that the person has come back to this window, perhaps from editing files. */
export const returns = signal(0);
addEventListener('focus', () => ++returns.value);

/** For what is kept in files, which change without an event: fetched again after each job, and on coming back. */
export function useFresh<Value>(
  load: (client: Client) => Promise<Value>,
  affects: (event: DaemonEvent) => boolean = never,
  inputs: unknown[] = [],
) {
  return useLive(load, affects, [jobsDone.value, returns.value, ...inputs]);
}

/** For `affects`: the events of one run, or only those whose type starts with one of `prefixes`. */
export const eventsOf =
  (runId: string, ...prefixes: string[]) =>
  (event: DaemonEvent) =>
    event.run === runId && (prefixes.length === 0 || prefixes.some((prefix) => event.type.startsWith(prefix)));

/** For `affects`: no event does. */
export const never = () => false;
