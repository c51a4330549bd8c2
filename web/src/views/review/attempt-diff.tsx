// What one attempt changed, whether or not it was merged.
import { FileDiff as DiffIcon, MessageSquare } from 'lucide-preact';
import { useMemo } from 'preact/hooks';

import { path } from '../../api/client';
import type { Diff, Finding } from '../../api/review-types';
import type { Attempt, Run } from '../../api/types';
import { eventsOf, useLive } from '../../state/live';
import { runLink } from '../../state/route';
import { words } from '../../strings/review';
import { Empty, Missing } from '../../ui/blocks';
import { Button } from '../../ui/button';
import type { TaskProps } from '../registry';
import { DiffView, LayoutChoice } from './diff-view';
import { DiffSummary } from './file-header';
import { FindingCard } from './finding-card';
import { place, type Placed, useChangesSince, useFindings, usePlaces } from './findings';
import { type FileDiff, readDiff } from './patch';

const none: Finding[] = [];

/** The findings on an attempt's files, which are those of `tree`. */
function useRemarks(run: Run, taskId: string, completed: boolean, tree: string, files: FileDiff[]) {
  const findings = useFindings(run.id).value ?? none;
  const followed = completed ? findings : none;
  const present = usePlaces(run.id, run.tree, followed);
  const since = useChangesSince(run.id, run.tree, followed.length > 0 ? [tree] : [])(tree);
  return useMemo(() => {
    const own = findings.filter((finding) => finding.tree === tree).map((finding) => place(finding, []));
    // A line of the run's files is one of the attempt's only if nothing has changed that file since.
    const others = present.flatMap((one): Placed[] => {
      if (!since || one.finding.tree === tree) return [];
      if (!since.some((file) => file.path === one.path)) return [one];
      return one.finding.worker === taskId ? [{ ...one, line: 0 }] : [];
    });
    return [...own, ...others].filter((one) => files.some((file) => file.path === one.path));
  }, [findings, present, since, tree, files]);
}

function Changes({ run, taskId, attempt: { number, status } }: { run: Run; taskId: string; attempt: Attempt }) {
  const runId = run.id;
  const live = useLive(
    (client) => client.get<Diff>(path`/runs/${runId}/tasks/${taskId}/diff`, { attempt: number }),
    (event) => event.task === taskId && eventsOf(runId, 'attempt.ended')(event),
    [runId, taskId, number],
  );
  const diff = live.value;
  const files = useMemo(() => (diff ? readDiff(diff) : []), [diff]);
  const remarks = useRemarks(run, taskId, status === 'completed', diff?.to ?? run.tree, files);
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
  return <Changes key={`${task.id} ${attempt.number}`} run={run} taskId={task.id} attempt={attempt} />;
}
