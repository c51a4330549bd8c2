import { GitMerge, Plus } from 'lucide-preact';

import type { Run } from '../api/types';
import type { Command } from '../state/commands';
import { words } from '../strings/delivery';
import { openDialog } from '../ui/dialog';
import { lazy } from '../ui/lazy';
import { LandDialog } from './land';

const NewCardDialog = lazy(async () => (await import('./create/new-card')).NewCardDialog);

/** A run that was landed, or that has left its checkout behind, takes no more work. */
export const takesWork = (run: Run) =>
  !run.landing && run.status !== 'cancelled' && !(run.workspace === 'checkout' && run.ended_at);

const isBeingPlanned = ({ request, counts }: Run) => !!request && counts.completed === 0;

/** Each is false while the run does not allow it. */
export function deliveryActions(run: Run): Record<'land' | 'addTask', Command | false> {
  const canLand = run.status === 'completed' && run.branch !== '' && run.changed && !run.landing;
  return {
    land: canLand && {
      label: words.land,
      icon: GitMerge,
      run: () => {
        openDialog(<LandDialog run={run} />);
      },
    },
    addTask: takesWork(run) &&
      !isBeingPlanned(run) && {
        label: words.addTask,
        icon: Plus,
        run: () => {
          openDialog(<NewCardDialog runId={run.id} />);
        },
      },
  };
}
