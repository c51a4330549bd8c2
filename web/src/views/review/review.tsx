// A run's change with its findings, as a pull request would show it.
import './review.css';

import { useSignal } from '@preact/signals';
import { FileDiff as DiffIcon, ListTree, MessageSquarePlus, RefreshCw } from 'lucide-preact';
import { useMemo, useState } from 'preact/hooks';

import { path } from '../../api/client';
import type { Diff, Finding } from '../../api/review-types';
import type { Run } from '../../api/types';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { eventsOf, useLive } from '../../state/live';
import { route, setQuery } from '../../state/route';
import { words } from '../../strings/review';
import { Empty, Missing } from '../../ui/blocks';
import { Button, CommandButton } from '../../ui/button';
import { Segments, SelectField } from '../../ui/fields';
import { commentOn, useDraftPlace } from './comment';
import { Composer } from './composer';
import { DiffView, LayoutChoice, phone, type Target } from './diff-view';
import { DiffSummary } from './file-header';
import { FindingCard } from './finding-card';
import { type Placed, useFindings, usePlaces } from './findings';
import { type FileDiff, type Line, readDiff } from './patch';
import { sendBackCommand } from './send-back';
import { FileList, FindingList } from './side';
import { isWanted } from './finding-filters';

/** Which Worker's files are shown, and since when. Both are kept in the address. */
function Range({ files, findings, tree }: { files: FileDiff[]; findings: Finding[]; tree: string }) {
  const { task = '', since = '' } = route.value.query;
  const workers = new Set([task, ...files.flatMap((file) => file.tasks)].filter(Boolean));
  const lastOnTree = new Map(
    findings.filter((finding) => finding.tree && finding.tree !== tree).map((finding) => [finding.tree, finding.id]),
  );
  return (
    <>
      <SelectField
        bare
        label={words.task}
        value={task}
        onChange={(value) => {
          setQuery({ task: value || undefined });
        }}
        options={[{ value: '', label: words.allTasks }, ...[...workers].map((id) => ({ value: id, label: id }))]}
      />
      {(lastOnTree.size > 0 || since) && (
        <SelectField
          bare
          label={words.range}
          value={since}
          onChange={(value) => {
            setQuery({ since: value || undefined });
          }}
          options={[
            { value: '', label: words.allChanges },
            ...[...lastOnTree].map(([value, id]) => ({ value, label: words.since(id) })),
          ]}
        />
      )}
    </>
  );
}

/** The findings in the order in which the diff shows them. */
function inReadingOrder(placed: Placed[], files: FileDiff[]) {
  const order = new Map(files.map((file, index) => [file.path, index]));
  return [...placed].sort(
    (one, other) => (order.get(one.path) ?? -1) - (order.get(other.path) ?? -1) || one.line - other.line,
  );
}

function Loaded({ run, diff, findings }: { run: Run; diff: Diff; findings: Finding[] }) {
  const { query } = route.value;
  const [pane, setPane] = useState<'files' | 'findings'>(query.finding ? 'findings' : 'files');
  const [listsShown, showLists] = useState(!phone.matches);
  const [jumps, setJumps] = useState(0);
  const inSight = useSignal('');

  const everyFile = useMemo(() => readDiff(diff), [diff.from, diff.to, diff.files.map((file) => file.tasks).join(' ')]);
  const files = useMemo(
    () => everyFile.filter((file) => !query.task || file.tasks.includes(query.task)),
    [everyFile, query.task],
  );
  const everyPlaced = usePlaces(run.id, diff.to, findings);
  const placed = useMemo(() => {
    const isForTask = ({ path: file, finding }: Placed) =>
      finding.worker === query.task || files.some((other) => other.path === file);
    return inReadingOrder(
      everyPlaced.filter((one) => isWanted(one) && (!query.task || isForTask(one))),
      files,
    );
  }, [everyPlaced, files, query.status, query.severity, query.search]);
  const draft = useDraftPlace(run.id, diff.to);
  const remarks = useMemo(() => (draft ? [...placed, draft] : placed), [placed, draft]);
  const [draftTarget, setDraftTarget] = useState<Target>();
  const linked = useMemo(() => ({ path: query.file, remark: query.finding }), [query.file, query.finding, jumps]);

  const show = (target: Target) => {
    setQuery({ file: target.path, finding: target.remark });
    setDraftTarget(undefined);
    setJumps(jumps + 1);
    if (phone.matches) showLists(false);
  };
  const stepFinding = (by: number) => () => {
    const at = placed.findIndex(({ id }) => id === query.finding);
    const next = placed.at(at < 0 ? Math.min(by, 0) : (at + by) % placed.length);
    if (next) show({ remark: next.id });
  };
  const comment = (file?: FileDiff, line?: Line) => {
    commentOn(run.id).subject.value = {
      tree: diff.to,
      file: file?.path ?? '',
      line: line && file?.kind !== 'deleted' ? (line.kind === 'removed' ? (line.twin ?? line) : line).after : 0,
      lineText: line?.text,
      removed: line?.kind === 'removed',
      worker: query.task ?? file?.tasks[0] ?? '',
    };
    // Other forms open right where the person clicked.
    if (!line || line.kind === 'removed') setDraftTarget({ remark: 'draft' });
    if (phone.matches) showLists(false);
  };
  const sendBack = sendBackCommand(run, placed);
  useCommands([
    { label: words.nextFinding, keys: 'n', run: stepFinding(1) },
    { label: words.previousFinding, keys: 'p', run: stepFinding(-1) },
    { label: words.commentOnRun, icon: MessageSquarePlus, keys: 'm', run: comment },
    {
      label: words.lists,
      icon: ListTree,
      keys: 'f',
      run: () => {
        showLists(!listsShown);
      },
    },
    sendBack,
  ]);

  const panes = [
    { value: 'files' as const, label: `${words.files} ${files.length}` },
    { value: 'findings' as const, label: `${words.findings} ${placed.length}` },
  ];
  return (
    <div class="review fill">
      <div class="toolbar">
        <Button
          icon={ListTree}
          label={words.lists}
          pressed={listsShown}
          onClick={() => {
            showLists(!listsShown);
          }}
        />

        <Range files={everyFile} findings={findings} tree={diff.to} />
        <span class="wide-only">
          <DiffSummary files={files} />
        </span>
        <span class="grow" />
        {run.workspace === 'checkout' && !run.ended_at && (
          <Button
            kind="ghost"
            icon={RefreshCw}
            label={words.lookAgain}
            onClick={() => {
              act((client) => client.get(path`/runs/${run.id}`));
            }}
          />
        )}
        <LayoutChoice />
        <Button
          icon={MessageSquarePlus}
          label={words.commentOnRun}
          onClick={() => {
            comment();
          }}
        />
        <span class="icon-on-phone">
          <CommandButton command={sendBack} />
        </span>
      </div>
      <div class={listsShown ? 'review-panes lists-shown' : 'review-panes'}>
        <div class="review-side">
          <Segments label={words.lists} options={panes} value={pane} onChange={setPane} />
          {pane === 'files' ? (
            <FileList files={files} placed={everyPlaced} inSight={inSight} onChoose={show} />
          ) : (
            <FindingList placed={placed} onChoose={show} />
          )}
        </div>
        {files.length + remarks.length === 0 ? (
          <Empty icon={DiffIcon} title={words.noChanges} help={run.ended_at ? undefined : words.noChangesHelp} />
        ) : (
          <DiffView
            runId={run.id}
            tree={diff.to}
            files={files}
            remarks={remarks}
            target={(draft && draftTarget) ?? linked}
            inSight={inSight}
            onComment={comment}
            drawRemark={(remark) =>
              'finding' in remark ? (
                <FindingCard
                  runId={run.id}
                  tree={diff.to}
                  placed={remark}
                  chosen={remark.id === query.finding}
                  sendBack={sendBackCommand(run, [remark])}
                />
              ) : (
                <Composer run={run} place={remark} />
              )
            }
          />
        )}
      </div>
    </div>
  );
}

export function Review({ run }: { run: Run }) {
  const from = route.value.query.since;
  const diff = useLive(
    (client) => client.get<Diff>(path`/runs/${run.id}/diff`, { from }),
    eventsOf(run.id, 'attempt.ended', 'checkout.', 'paths.'),
    [run.id, from],
  );
  const findings = useFindings(run.id);
  if (!diff.value) return <Missing live={diff} />;
  return findings.value ? (
    <Loaded run={run} diff={diff.value} findings={findings.value} />
  ) : (
    <Missing live={findings} />
  );
}
