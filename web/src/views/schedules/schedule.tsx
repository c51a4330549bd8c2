import { path } from '../../api/client';
import type { Firing, Schedule } from '../../api/schedule-types';
import { useCommands } from '../../state/commands';
import { useFresh } from '../../state/live';
import { link, runLink } from '../../state/route';
import { words } from '../../strings/schedules';
import { words as shellWords } from '../../strings/shell';
import { Missing, Properties, Section, Time } from '../../ui/blocks';
import { CommandButton } from '../../ui/button';
import { Code } from '../../ui/code';
import { Menu } from '../../ui/menu';
import { Prose } from '../../ui/prose';
import { PageHeader } from '../page-header';
import { changesSchedules, describeTiming, FiringBadge, scheduleActions, ScheduleState } from './parts';

const parent = () => ({ label: shellWords.schedules, href: link(['schedules']) });

function FiringLine({ firing }: { firing: Firing }) {
  const { run, status, fired_at, manual, missed, changed, reason } = firing;
  const facts = [
    manual && words.byHand,
    missed > 0 && words.missed(missed),
    status === 'completed' && !changed ? words.unchanged : reason && <Prose text={reason} />,
  ];
  return (
    <li class="firing" data-status={status}>
      <Time timestamp={fired_at} />
      <span class="row">
        <FiringBadge firing={firing} />
      </span>
      <span>
        {run && (
          <a class="link" href={runLink(run)} data-item>
            {run}
          </a>
        )}
      </span>
      <p class="facts">{facts.map((fact) => fact && <span>{fact}</span>)}</p>
    </li>
  );
}

function Details({ schedule, firings }: { schedule: Schedule; firings: Firing[] }) {
  const { name, request, run_file, studio, workspace, base } = schedule;
  const actions = scheduleActions(schedule);
  const commands = [{ ...actions.edit, keys: 'e' }, actions.toggle, actions.remove];
  useCommands([actions.fire, ...commands]);
  const studioLink = (
    <a class="link" href={link(['studios', studio])}>
      {studio}
    </a>
  );
  return (
    <>
      <PageHeader title={name} parent={parent()} badge={<ScheduleState schedule={schedule} />}>
        <span class="wide-only row">
          <CommandButton command={actions.toggle} />
          <CommandButton command={actions.edit} />
        </span>
        <CommandButton command={actions.fire} />
        <Menu items={commands} />
      </PageHeader>
      <div class="page">
        <Section title={words.fields[request ? 'request' : 'run_file']}>
          <div class="card">
            {request ? <p class="scheduled-request">{request}</p> : <Code text={run_file} language="yaml" />}
          </div>
        </Section>
        <div class="card">
          <Properties
            items={[
              [words.when, describeTiming(schedule)],
              [words.nextFiring, schedule.next_local],
              [words.fields.yes, request && words.approvals[schedule.yes ? 'given' : 'asked']],
              [words.fields.overlap, words.overlaps[schedule.overlap]],
              [words.fields.studio, studio && studioLink],
              [words.fields.agent, schedule.agent],
              [words.fields.workspace, workspace && words.workspaces[workspace]],
              [words.fields.base, base && <code>{base}</code>],
              [words.madeBy, schedule.by_agent && words.anAgent],
            ]}
          />
        </div>
        <Section title={words.history}>
          {firings.length === 0 && <p class="muted">{words.noHistory}</p>}
          <ol class="card entries">
            {firings.map((firing) => (
              <FiringLine key={firing.id} firing={firing} />
            ))}
          </ol>
        </Section>
      </div>
    </>
  );
}

export function SchedulePage({ name }: { name: string }) {
  const route = path`/schedules/${name}`;
  const live = useFresh(
    async (client) => ({
      schedule: await client.get<Schedule>(route),
      firings: await client.all<Firing>(`${route}/firings`),
    }),
    changesSchedules,
  );
  if (live.value) return <Details {...live.value} />;
  return (
    <>
      <PageHeader title={name} parent={parent()} />
      <Missing live={live} />
    </>
  );
}
