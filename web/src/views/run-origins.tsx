import { CalendarClock, IterationCw, Users } from 'lucide-preact';

import { link, runLink } from '../state/route';
import { words } from '../strings/ask';
import { Icon } from '../ui/status';
import type { RunProps } from './registry';

/** Links to the studio, earlier run and schedule that a run has. */
export function Origins({ run: { studio, parent, schedule } }: RunProps) {
  const origins = [
    studio && { icon: Users, label: words.ofStudio(studio), href: link(['studios', studio]) },
    parent && { icon: IterationCw, label: words.iterates(parent), href: runLink(parent) },
    schedule && { icon: CalendarClock, label: words.ofSchedule(schedule), href: link(['schedules', schedule]) },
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
