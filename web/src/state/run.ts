import { path } from '../api/client';
import type { Run } from '../api/types';
import { eventsOf, returns, useLive } from './live';

/** The daemon looks at a checkout's files only when asked, and the person may be back from editing them. */
export function useRun(id: string) {
  return useLive((client) => client.get<Run>(path`/runs/${id}`), eventsOf(id), [id, returns.value]);
}
