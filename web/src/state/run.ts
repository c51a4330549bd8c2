import { path } from '../api/client';
import type { Run } from '../api/types';
import { eventsOf, useLive } from './live';

export function useRun(id: string) {
  return useLive((client) => client.get<Run>(path`/runs/${id}`), eventsOf(id), [id]);
}
