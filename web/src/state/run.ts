import { signal } from '@preact/signals';

import { path } from '../api/client';
import type { Run } from '../api/types';
import { eventsOf, useLive } from './live';

/** The daemon looks at a checkout's files only when asked, and the person may be back from editing them. */
const returns = signal(0);
addEventListener('focus', () => ++returns.value);

export function useRun(id: string) {
  return useLive((client) => client.get<Run>(path`/runs/${id}`), eventsOf(id), [id, returns.value]);
}
