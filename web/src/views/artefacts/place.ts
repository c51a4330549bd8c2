import { path } from '../../api/client';
import type { Run } from '../../api/types';

/** Whose files are meant: the run's, or those that one attempt left. */
export interface Place {
  run: Run;
  source: { task?: string; attempt?: number };
}

export const routeOf = ({ run }: Place, rest: string) => `${path`/runs/${run.id}`}/${rest}`;
