import { CalendarClock, Gauge, IterationCw, Users } from 'lucide-preact';

import { link, runLink } from '../state/route';
import { words } from '../strings/ask';
import { lazy } from '../ui/lazy';
import { Icon } from '../ui/status';
import type { RunProps } from './registry';

const ReplayVerdict = lazy(async () => (await import('./compare/replay-verdict')).ReplayVerdict);

/** Nothing, unless the run is a replay. */
export function Verdict({ run }: RunProps) {
  return run.replay && <ReplayVerdict run={run} replay={run.replay} />;
}

/** Links to the studio, earlier run, schedule and eval that a run has. */
export function Origins({ run: { studio, parent, schedule, eval: evalId } }: RunProps) {
  const origins = [
    studio && { icon: Users, label: words.ofStudio(studio), href: link(['studios', studio]) },
    parent && { icon: IterationCw, label: words.iterates(parent), href: runLink(parent) },
    schedule && { icon: CalendarClock, label: words.ofSchedule(schedule), href: link(['schedules', schedule]) },
    evalId && { icon: Gauge, label: words.ofEval(evalId), href: link(['evals', evalId]) },
  ];
  return (
    <>
      {origins.map(
        (origin) =>
          origin && (
            <a class="row link" href={origin.href}>
              <Icon of={origin.icon} />
              {origin.label}
            </a>
          ),
      )}
    </>
  );
}
