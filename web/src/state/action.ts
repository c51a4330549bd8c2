import { signal } from '@preact/signals';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { Client } from '../api/client';
import { common } from '../strings/common';
import { toast } from '../ui/toast';
import { token } from './session';

/** Something that the person asked for. A text that it gives back is shown as a toast. */
export type Job = (client: Client) => Promise<unknown>;

/** Counts the jobs that have ended, well or not. */
export const jobsDone = signal(0);

/** Returns why it failed, or "". */
async function attempt(job: Job) {
  try {
    const outcome = await job(new Client(token.peek()));
    if (typeof outcome === 'string') toast(outcome);
    return '';
  } catch (error) {
    // fetch throws a TypeError when nothing answers.
    if (error instanceof TypeError) return common.unreachable;
    return error instanceof Error ? error.message : String(error);
  } finally {
    jobsDone.value++;
  }
}

/** For a button or menu item: a failure is shown as a toast. */
export function act(job: Job) {
  void attempt(job).then((error) => {
    if (error) toast(error, 'bad');
  });
}

/** For a form: the failure is kept, to be shown in place. `run` says whether it worked and the form is still there. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: '' });
  const isGone = useRef(false);
  useLayoutEffect(
    () => () => {
      isGone.current = true;
    },
    [],
  );
  const run = async (job: Job) => {
    setState({ busy: true, error: '' });
    const error = await attempt(job);
    if (isGone.current) {
      if (error) toast(error, 'bad');
      return false;
    }
    setState({ busy: false, error });
    return !error;
  };
  return { ...state, run };
}
