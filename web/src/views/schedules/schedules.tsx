import { CalendarClock, Plus } from 'lucide-preact';

import type { Schedule } from '../../api/schedule-types';
import { useCommands } from '../../state/commands';
import { useFresh } from '../../state/live';
import { link, route } from '../../state/route';
import { formatTime } from '../../strings/format';
import { words } from '../../strings/schedules';
import { words as shellWords } from '../../strings/shell';
import { Empty, Missing, Section } from '../../ui/blocks';
import { CommandButton } from '../../ui/button';
import { openDialog } from '../../ui/dialog';
import { Entry } from '../../ui/entries';
import { Menu } from '../../ui/menu';
import { PageHeader } from '../page-header';
import { changesSchedules, describeTiming, FiringBadge, scheduleActions, ScheduleState } from './parts';
import { SchedulePage } from './schedule';
import { ScheduleForm } from './schedule-form';

function ScheduleEntry({ schedule }: { schedule: Schedule }) {
  const { name, title, next_at, next_local, last } = schedule;
  const actions = scheduleActions(schedule);
  return (
    <Entry
      id={name}
      title={
        <>
          <a href={link(['schedules', name])} data-item>
            {name}
          </a>
          <ScheduleState schedule={schedule} />
        </>
      }
      actions={
        <>
          {last && (
            <span class="row" title={words.last(formatTime(last.fired_at))}>
              <FiringBadge firing={last} />
            </span>
          )}
          <span class="wide-only">
            <CommandButton command={actions.fire} />
          </span>
          <Menu items={Object.values(actions)} />
        </>
      }
    >
      <p class="two-lines">{title}</p>
      <p class="facts">
        <span>{describeTiming(schedule)}</span>
        {next_at && !schedule.at && <span title={next_local ?? ''}>{words.next(formatTime(next_at))}</span>}
      </p>
    </Entry>
  );
}

function ScheduleList() {
  const live = useFresh((client) => client.items<Schedule>('/schedules'), changesSchedules);
  const add = {
    label: words.add,
    icon: Plus,
    keys: 'n',
    run: () => {
      openDialog(<ScheduleForm />);
    },
  };
  useCommands([add]);
  return (
    <>
      <PageHeader title={shellWords.schedules}>
        <CommandButton command={add} />
      </PageHeader>
      {!live.value && <Missing live={live} />}
      {live.value?.length === 0 && <Empty icon={CalendarClock} title={words.none} help={words.help} />}
      {!!live.value?.length && (
        <div class="page">
          <Section title={words.yours}>
            <p class="muted">{words.help}</p>
            <ul class="card entries">
              {live.value.map((schedule) => (
                <ScheduleEntry key={schedule.name} schedule={schedule} />
              ))}
            </ul>
          </Section>
        </div>
      )}
    </>
  );
}

export function SchedulesPage() {
  const name = route.value.path[1];
  return name ? <SchedulePage key={name} name={name} /> : <ScheduleList />;
}
