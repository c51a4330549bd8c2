// What the forms for a Planner's questions and for its plan share.
import { path } from '../../api/client';
import type { Approval } from '../../api/types';
import type { Job } from '../../state/action';
import { kept } from '../../state/kept';
import { words } from '../../strings/ask';
import { confirmation } from '../../ui/dialog';

export const deciding =
  ({ run_id: runId, id }: Approval, verb: 'approve' | 'deny', body: object, outcome?: string): Job =>
  async (client) => {
    await client.post(path`/runs/${runId}/approvals/${id}/${verb}`, body);
    return outcome;
  };

export const cancelling = ({ run_id: runId }: Approval) =>
  confirmation(words.cancelRequest, runId, words.cancelHelp, (client) => client.post(path`/runs/${runId}/cancel`));

/** What is typed in reply, wherever the approval is shown. Ids repeat between repositories, and times do not. */
export const keptFor = <Value>({ run_id: runId, id, created_at: time }: Approval, name: string, blank: Value) =>
  kept(`${name}.${runId}.${id}.${time}`, blank);
