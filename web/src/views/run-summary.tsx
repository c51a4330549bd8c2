import { Folder, GitBranch, GitMerge, Repeat, TriangleExclamationPoint } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import type { Run } from '../api/types';
import { RunTasks } from '../state/tasks';
import { useApprovals } from '../state/workspace';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/run';
import { Time } from '../ui/blocks';
import { CommandButton } from '../ui/button';
import { Prose } from '../ui/prose';
import { Icon } from '../ui/status';
import { Gates } from './gates';
import { nextAction } from './next-action';
import { PullRequestLinks } from './pull-request-links';
import type { RunActions } from './run-actions';
import { Origins } from './run-origins';
import { Spend } from './spend';
import { shapesPlan } from './task-facts';

function Facts({ run }: { run: Run }) {
  const place = { branch: run.branch, checkout: words.inCheckout, folder: words.inFolder }[run.workspace];
  return (
    <div class="run-facts row wrap small muted">
      <span>{run.id}</span>
      {place && (
        <span class="row">
          <Icon of={run.workspace === 'folder' ? Folder : GitBranch} />
          {place}
        </span>
      )}
      <Origins run={run} />
      {run.workspace === 'branch' && run.changed && <PullRequestLinks run={run} />}
      {run.landing && (
        <span class="row tone-good">
          <Icon of={GitMerge} />
          {run.landing.commit ? words.landed(run.landing.target) : words.landedUncommitted}
        </span>
      )}
      {run.rounds > 0 && (
        <span class="row">
          <Icon of={Repeat} />
          {words.rounds(run.rounds)}
        </span>
      )}
      <span class="grow">
        <Time timestamp={run.created_at} />
      </span>
      <Spend run={run} />
    </div>
  );
}

interface Props {
  run: Run;
  actions: RunActions;
  /** For views that need the height. */
  brief: boolean;
  tabId: string;
}

export function RunSummary({ run, actions, brief, tabId }: Props) {
  const approvals = useApprovals(run.id);
  const tasks = useContext(RunTasks);
  const hasOnlyPlanning = tasks.length > 0 && tasks.every(shapesPlan);
  const { tone, why, command, tab } = nextAction(run, tasks, approvals, actions);
  return (
    <div class={brief ? 'run-summary brief' : 'run-summary'}>
      {!brief && <Facts run={run} />}
      {!(brief && hasOnlyPlanning) && <Gates run={run} brief={brief} />}
      <div class={`next-action row tone-${tone}`} role="group" aria-label={words.next}>
        <strong>{words.next}</strong>
        <p class="grow two-lines" title={why}>
          <Prose text={inOwnLanguage(why)} />
        </p>
        <CommandButton command={tab !== tabId && command} kind="primary" />
      </div>
      {!brief &&
        run.warnings.map((warning) => (
          <p key={warning} class="run-warning row small muted">
            <Icon of={TriangleExclamationPoint} tone="warning" />
            <span>
              <Prose text={warning} />
            </span>
          </p>
        ))}
    </div>
  );
}
