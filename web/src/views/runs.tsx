import { List } from 'lucide-preact';
import { useContext } from 'preact/hooks';

import type { Run } from '../api/types';
import { runLink } from '../state/route';
import { Workspace } from '../state/workspace';
import { common } from '../strings/common';
import { words } from '../strings/run';
import { words as shellWords } from '../strings/shell';
import { Empty, Time } from '../ui/blocks';
import { Button } from '../ui/button';
import { Badge, StatusBadge, statusOfRun } from '../ui/status';
import { AskBox } from './ask/ask-box';
import { GateMarks } from './gates';
import { PageHeader } from './page-header';

export function RunBadge({ run }: { run: Run }) {
  const status = statusOfRun(run);
  return (
    <StatusBadge
      status={status}
      label={run.landing ? words.isLanded : status === 'pending' ? words.queued : undefined}
    />
  );
}

export function RunRow({ run }: { run: Run }) {
  return (
    <a class="run-row" href={runLink(run.id)} data-item>
      <span class="muted wide-only">{run.id}</span>
      <span class="run-row-title one-line">
        {run.title} {run.replay && <Badge>{words.replay}</Badge>}
      </span>
      <span>
        <RunBadge run={run} />
      </span>
      <GateMarks run={run} />
      <span class="muted">{shellWords.progress(run.counts.completed, run.counts.total)}</span>
      <span class="muted wide-only">
        <Time timestamp={run.created_at} />
      </span>
    </a>
  );
}

export function RunsPage() {
  const { runs, showMoreRuns } = useContext(Workspace);
  return (
    <>
      <PageHeader title={shellWords.allRuns} />
      <div class="runs-ask">
        <AskBox />
      </div>
      {runs.length === 0 && <Empty icon={List} title={shellWords.noRuns} />}
      <div class="run-rows">
        {runs.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
        {showMoreRuns && <Button onClick={showMoreRuns}>{common.showMore}</Button>}
      </div>
    </>
  );
}
