// Tells of each request that waits for a decision, once.
import { path } from '../../src/api/client';
import type { Approval, Run } from '../../src/api/types';
import { offer, showError } from './messages';
import type { Panels } from './panel';
import type { Repository } from './repository';
import { describeRequest, isYesOrNo, keyOf } from './wording';
import type { Workspace } from './workspace';

/** The editor shows no more at once. */
const mostNotifications = 3;

export async function decide(repository: Repository, approval: Approval, verb: 'approve' | 'deny') {
  const { client } = await repository.daemon.start();
  // A notification stays until it is closed, long after its request may have gone.
  const waiting = await client.all<Approval>('/approvals');
  const { run_id: run, id } = approval;
  if (!waiting.map(keyOf).includes(keyOf(approval))) throw new Error(`${run}/${id} no longer waits for a decision.`);
  await client.post(path`/runs/${run}/approvals/${id}/${verb}`);
}

/** An eval decides its own requests, and a replay's decisions come from its recording. */
async function isUnattended({ daemon }: Repository, approval: Approval) {
  const run = await daemon.client.get<Run>(path`/runs/${approval.run_id}`).catch(() => undefined);
  return !!run?.eval || (!!run?.replay && run.replay.status !== 'live');
}

async function notify(repository: Repository, approval: Approval, panels: Panels) {
  if (await isUnattended(repository, approval)) return;
  const choices = isYesOrNo(approval) ? ['Approve', 'Deny', 'Open'] : ['Open'];
  const chosen = await offer(`${repository.name} ${approval.run_id}: ${describeRequest(approval)}`, ...choices);
  if (chosen === 'Open') await panels.show(repository, ['inbox']);
  else if (chosen) await decide(repository, approval, chosen === 'Approve' ? 'approve' : 'deny');
}

async function notifyOfMany(repository: Repository, count: number, panels: Panels) {
  const chosen = await offer(`${repository.name}: ${count} requests wait for your decision.`, 'Open');
  if (chosen) await panels.show(repository, ['inbox']);
}

export function notifyOfApprovals(workspace: Workspace, panels: Panels) {
  const told = new Set<string>();
  return workspace.onChange(() => {
    for (const repository of workspace.repositories) {
      const key = (approval: Approval) => `${repository.daemon.location.stateFolder} ${keyOf(approval)}`;
      const fresh = repository.approvals.filter((approval) => !told.has(key(approval)));
      for (const approval of fresh) told.add(key(approval));
      if (fresh.length > mostNotifications) notifyOfMany(repository, fresh.length, panels).catch(showError);
      else for (const approval of fresh) notify(repository, approval, panels).catch(showError);
    }
  });
}
