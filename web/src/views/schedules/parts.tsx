// What the list of schedules and the page of one share.
import './schedules.css';

import { Pause, Pencil, Play, Trash, Zap } from 'lucide-preact';

import { type Client, path } from '../../api/client';
import type { Firing, Schedule } from '../../api/schedule-types';
import type { DaemonEvent, Status } from '../../api/types';
import { act } from '../../state/action';
import { link, redirect } from '../../state/route';
import { common } from '../../strings/common';
import { formatTime } from '../../strings/format';
import { words } from '../../strings/schedules';
import { confirmation, openDialog } from '../../ui/dialog';
import { Badge, StatusBadge } from '../../ui/status';
import { ScheduleForm } from './schedule-form';

export const changesSchedules = ({ type }: DaemonEvent) => /^(schedule|run)\./.test(type);

export function describeTiming({ at, every, cron, timezone }: Schedule) {
  if (at) return words.once(formatTime(at));
  return every ? words.every(every) : `${cron} (${timezone})`;
}

export function ScheduleState({ schedule: { enabled, next_at } }: { schedule: Schedule }) {
  if (next_at) return null;
  return enabled ? <Badge>{words.done}</Badge> : <StatusBadge status="paused" />;
}

const looks = { queued: 'pending', skipped: 'cancelled', not_started: 'failed', deleted: 'cancelled' } as const;
const isWithoutRun = (status: string): status is keyof typeof looks => status in looks;

export function FiringBadge({ firing: { status } }: { firing: Firing }) {
  if (isWithoutRun(status)) return <StatusBadge status={looks[status]} label={words.firings[status]} />;
  return <StatusBadge status={status satisfies Status} />;
}

export function scheduleActions(schedule: Schedule) {
  const { name, enabled } = schedule;
  const route = path`/schedules/${name}`;
  const fire = async (client: Client) => {
    const { run, status, reason } = await client.post<Firing>(`${route}/run`);
    if (!run) throw new Error(words.notFired(reason));
    return status === 'queued' ? words.wasQueued(run) : words.started(run);
  };
  return {
    fire: {
      label: words.runNow,
      icon: Zap,
      run: () => {
        act(fire);
      },
    },
    edit: {
      label: common.edit,
      icon: Pencil,
      run: () => {
        openDialog(<ScheduleForm schedule={schedule} />);
      },
    },
    toggle: {
      label: enabled ? words.pause : words.resume,
      icon: enabled ? Pause : Play,
      run: () => {
        act((client) => client.patch(route, { enabled: !enabled }));
      },
    },
    remove: {
      label: words.delete,
      icon: Trash,
      danger: true,
      run: confirmation(words.delete, name, words.deleteHelp, async (client) => {
        redirect(link(['schedules']));
        await client.delete(route);
      }),
    },
  };
}
