// Desktop notifications for what waits for a decision and for runs that end. They are off until the person asks.
import type { Approval, DaemonEvent, Run } from '../api/types';
import { common } from '../strings/common';
import { words } from '../strings/shell';
import { toast } from '../ui/toast';
import { isLeading, onEvent } from './feed';
import { preference } from './preferences';
import { link, navigate, runLink } from './route';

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
  const { status, reason } = data as Run;
  if (type !== 'run.updated' || (status !== 'completed' && status !== 'failed')) return undefined;
  return { title: `${run ?? ''}: ${common.status[status]}`, body: reason, address: runLink(run ?? '') };
}

export function startNotifications() {
  onEvent((event) => {
    // Every tab hears every event, and one of them speaks.
    const message = notifications.peek() === 'on' && isLeading() && describe(event);
    if (!message) return;
    new Notification(message.title, { body: message.body, icon: '/icon-192.png' }).onclick = () => {
      window.focus();
      navigate(message.address);
    };
  });
}
