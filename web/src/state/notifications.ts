// Desktop notifications for what waits for a decision and for runs that end. They are off until the person asks.
import { Client, path } from '../api/client';
import type { Approval, DaemonEvent, Run } from '../api/types';
import { common } from '../strings/common';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/shell';
import { toast } from '../ui/toast';
import { isLeading, onEvent } from './feed';
import { preference } from './preferences';
import { link, navigate, runLink } from './route';
import { token } from './session';

export const notifications = preference('notifications', ['on', 'off'], 'off');

export async function setNotifications(wanted: boolean) {
  const allowed = wanted && 'Notification' in window && (await Notification.requestPermission()) === 'granted';
  notifications.value = allowed ? 'on' : 'off';
  if (wanted && !allowed) toast(words.notificationsRefused, 'bad');
}

function describe({ type, run, data }: DaemonEvent) {
  if (type === 'approval.requested') {
    return { title: words.needsDecision(run ?? ''), body: (data as Approval).summary, address: link(['inbox']) };
  }
  const { kind, status, reason } = data as Run;
  if (type !== 'run.updated' || kind !== 'work' || (status !== 'completed' && status !== 'failed')) return undefined;
  return { title: `${run ?? ''}: ${common.status[status]}`, body: reason, address: runLink(run ?? '') };
}

/** An eval starts many runs, and a replay's decisions come from its recording. */
async function isUnattended({ type, run: id }: DaemonEvent) {
  const run = await new Client(token.peek()).get<Run>(path`/runs/${id ?? ''}`).catch(() => undefined);
  return !!run?.eval || (type === 'approval.requested' && !!run?.replay && run.replay.status !== 'live');
}

async function notify(event: DaemonEvent) {
  const message = describe(event);
  if (!message || (await isUnattended(event))) return;
  new Notification(message.title, { body: inOwnLanguage(message.body), icon: '/icon-192.png' }).onclick = () => {
    window.focus();
    navigate(message.address);
  };
}

export function startNotifications() {
  const undecided = new Set<string>();
  let last = Promise.resolve();
  const notifyInTurn = (event: DaemonEvent) => {
    last = last.then(() => notify(event)).catch(reportError);
  };
  onEvent((event) => {
    // Every tab hears every event, and one of them speaks.
    if (notifications.peek() !== 'on' || !isLeading()) return;
    if (!event.type.startsWith('approval.')) {
      notifyInTurn(event);
      return;
    }
    const request = `${event.run ?? ''}/${(event.data as Approval).id}`;
    if (event.type === 'approval.requested') undecided.add(request);
    else undecided.delete(request);
    // Its decision may come with it, from the run's policy or after a sleep.
    queueMicrotask(() => {
      if (undecided.delete(request)) notifyInTurn(event);
    });
  });
}
