import {
  CircleCheck,
  CircleSlash,
  Copy,
  FlaskConical,
  OctagonPause,
  Pause,
  Play,
  RotateCcw,
  Trash,
} from 'lucide-preact';

import { path } from '../api/client';
import type { Run } from '../api/types';
import { act, type Job } from '../state/action';
import type { Command } from '../state/commands';
import { link, navigate } from '../state/route';
import { words } from '../strings/run';
import { copyText } from '../ui/button';
import { confirmation } from '../ui/dialog';
import { followUpActions } from './ask/follow-ups';
import { deliveryActions } from './delivery-actions';
import { compareAction, isReplayable, replayAction } from './record-actions';

export type RunActions = ReturnType<typeof runActions>;

/** What can be done to a run. Each is false while the run does not allow it. */
export function runActions(run: Run) {
  const route = path`/runs/${run.id}`;
  const post =
    (verb: string, body = {}, outcome?: string): Job =>
    async (client) => {
      await client.post(`${route}/${verb}`, body);
      return outcome;
    };
  const doing = (job: Job) => () => {
    act(job);
  };
  const remove: Job = async (client) => {
    await client.delete(route);
    navigate(link(['runs']));
    return words.deleted(run.id);
  };
  const copyBranch = () => {
    copyText(run.branch);
  };
  const name = `${run.id}: ${run.title}`;
  const isOpen = run.status === 'running' || run.status === 'waiting';
  const isStuck = run.status === 'failed' || run.status === 'cancelled' || run.counts.failed > 0;
  const inCheckout = run.workspace === 'checkout';
  const actions = {
    pause: run.status === 'running' &&
      !run.paused && { label: words.pause, icon: Pause, run: doing(post('pause', {}, words.pauseHelp)) },
    pauseNow: isOpen &&
      run.counts.running > 0 && { label: words.pauseNow, icon: OctagonPause, run: doing(post('pause', { now: true })) },
    resume: isOpen && run.paused && { label: words.resume, icon: Play, run: doing(post('resume')) },
    retry: isStuck && { label: words.retry, icon: RotateCcw, run: doing(post('retry')) },
    runChecks: isOpen &&
      inCheckout &&
      run.settings.verify.length > 0 && { label: words.runChecks, icon: FlaskConical, run: doing(post('checks')) },
    finish: isOpen && inCheckout && { label: words.finish, icon: CircleCheck, run: doing(post('finish')) },
    replay: isReplayable(run) && replayAction(run.id),
    compare: compareAction(run.id),
    copyBranch: !!run.branch && { label: words.copyBranch, icon: Copy, run: copyBranch },
    cancel: isOpen && {
      label: words.cancel,
      icon: CircleSlash,
      danger: true,
      run: confirmation(words.cancel, name, words.cancelHelp, post('cancel')),
    },
    delete: !isOpen && {
      label: words.delete,
      icon: Trash,
      danger: true,
      run: confirmation(words.delete, name, words.deleteHelp, remove),
    },
  } satisfies Record<string, Command | false>;
  return { ...deliveryActions(run), ...followUpActions(run), ...actions };
}
