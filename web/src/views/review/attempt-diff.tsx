// What one attempt changed, whether or not it was merged.
import { FileDiff as DiffIcon, MessageSquare } from 'lucide-preact';
import { useMemo } from 'preact/hooks';

import { path } from '../../api/client';
import type { Diff } from '../../api/review-types';
import { eventsOf, useLive } from '../../state/live';
import { runLink } from '../../state/route';
import { words } from '../../strings/review';
import { Empty, Missing } from '../../ui/blocks';
import { Button } from '../../ui/button';
import type { TaskProps } from '../registry';
import { DiffView, LayoutChoice } from './diff-view';
import { DiffSummary } from './file-header';
import { FindingCard } from './finding-card';
import { place, useFindings } from './findings';
import { readDiff } from './patch';

function Changes({ runId, taskId, attempt }: { runId: string; taskId: string; attempt: number }) {
  const live = useLive(
    (client) => client.get<Diff>(path`/runs/${runId}/tasks/${taskId}/diff`, { attempt }),
    (event) => event.task === taskId && eventsOf(runId, 'attempt.ended')(event),
    [runId, taskId, attempt],
  );
  const diff = live.value;
  const findings = useFindings(runId).value;
  const files = useMemo(() => (diff ? readDiff(diff) : []), [diff]);
  // A finding's line means something here only if it was raised on these very files.
  const remarks = useMemo(
    () =>
      (findings ?? [])
        .filter((finding) => finding.tree === diff?.to && files.some((file) => file.path === finding.file))
        .map((finding) => place(finding, [])),
    [findings, files],
  );
  if (!diff) return <Missing live={live} />;
  if (files.length === 0) return <Empty icon={DiffIcon} title={words.noChanges} help={words.noAttemptChangesHelp} />;
  return (
    <div class="fill">
      <div class="toolbar">
        <DiffSummary files={files} />
        <span class="grow" />
        <LayoutChoice />
        <Button icon={MessageSquare} href={runLink(runId, 'changes', { task: taskId })}>
          {words.reviewTask}
        </Button>
      </div>
      <DiffView
        runId={runId}
        tree={diff.to}
        files={files}
        remarks={remarks}
        drawRemark={(placed) => <FindingCard runId={runId} tree={diff.to} placed={placed} />}
      />
    </div>
  );
}

export function AttemptDiff({ run, task, attempt }: TaskProps) {
  if (!attempt) return <Empty icon={DiffIcon} title={words.noChanges} help={words.noAttemptChangesHelp} />;
  return <Changes key={`${task.id} ${attempt.number}`} runId={run.id} taskId={task.id} attempt={attempt.number} />;
}
