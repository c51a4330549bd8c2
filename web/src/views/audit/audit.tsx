// Who changed which files, and what the audit holds against that.
import './audit.css';

import { CheckCheck, File, RefreshCw, ShieldCheck } from 'lucide-preact';
import { useContext, useMemo, useState } from 'preact/hooks';

import { path } from '../../api/client';
import type { Audit } from '../../api/review-types';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { eventsOf, useLive } from '../../state/live';
import { runLink, taskLink } from '../../state/route';
import { RunTasks } from '../../state/tasks';
import { words } from '../../strings/audit';
import { common } from '../../strings/common';
import { inOwnLanguage } from '../../strings/daemon';
import { Empty, Missing } from '../../ui/blocks';
import { CommandButton } from '../../ui/button';
import { ChangeIcon } from '../../ui/change-icon';
import { FormDialog, openDialog } from '../../ui/dialog';
import { Checkbox, TextField } from '../../ui/fields';
import { FolderRow, indented, type TreeRow, treeRows, useToggles } from '../../ui/file-tree';
import { Prose } from '../../ui/prose';
import { Badge, Icon, StatusBadge, type Tone } from '../../ui/status';
import { VirtualList } from '../../ui/virtual-list';
import type { RunProps } from '../registry';
import { entriesByOwner, type Entry, isTrouble, type Mark } from './entries';

const tones: Record<Mark['list'], Tone> = {
  violations: 'bad',
  conflicts: 'bad',
  caught: 'warning',
  warnings: 'warning',
  accepted: 'good',
};

/** The daemon takes patterns, so a name must not be read as one that matches more. */
const asPattern = (file: string) => file.replace(/[*{}\\]/g, '?');

function AcceptDialog({ runId, paths }: { runId: string; paths: string[] }) {
  const [ticked, toggle] = useToggles();
  const [reason, setReason] = useState('');
  const isChosen = (file: string) => ticked.has(file) !== (paths.length === 1);
  return (
    <FormDialog
      title={words.accept}
      submit={words.acceptChosen}
      onSubmit={async (client) => {
        const chosen = paths.filter(isChosen).map(asPattern);
        if (chosen.length === 0) throw new Error(words.choosePath);
        const { accepted } = await client.post<{ accepted: string[] }>(path`/runs/${runId}/accept`, {
          paths: chosen,
          reason,
        });
        return words.accepted(accepted.length);
      }}
    >
      <p class="muted">{words.acceptHelp}</p>
      <div class="accept-paths">
        {paths.length > 1 && (
          <Checkbox
            label={words.all}
            value={paths.every(isChosen)}
            onChange={(wanted) => {
              paths.filter((file) => isChosen(file) !== wanted).forEach(toggle);
            }}
          />
        )}
        {paths.map((file) => (
          <Checkbox
            key={file}
            label={<span class="mono">{file}</span>}
            value={isChosen(file)}
            onChange={() => {
              toggle(file);
            }}
          />
        ))}
      </div>
      <TextField label={words.reason} help={words.reasonHelp} value={reason} onChange={setReason} required autofocus />
    </FormDialog>
  );
}

function EntryRow({
  runId,
  owner,
  name,
  depth,
  entry,
}: {
  runId: string;
  owner: string;
  name: string;
  depth: number;
  entry: Entry;
}) {
  const attempt = entry.marks[0]?.attempt;
  const address = entry.kind
    ? runLink(runId, 'changes', { file: entry.path })
    : attempt
      ? taskLink(runId, owner, 'diff', { attempt })
      : undefined;
  return (
    <div class={isTrouble(entry) ? 'tree-row audit-entry trouble' : 'tree-row audit-entry'} style={indented(depth)}>
      {entry.path && (
        <a class="row" href={address} data-item={address && ''}>
          {entry.kind ? <ChangeIcon kind={entry.kind} /> : <Icon of={File} tone="neutral" />}
          {name}
        </a>
      )}
      <ul>
        {entry.marks.map((mark) => (
          <li>
            <Badge tone={tones[mark.list]}>{words.mark[mark.list]}</Badge>
            <span class="small muted">
              {mark.attempt !== undefined && words.attempt(mark.attempt)}
              <Prose text={mark.text} />
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

type Row = TreeRow<Entry> & { group: ReturnType<typeof entriesByOwner>[number] };

function OwnerLabel({ group: { owner, entries, trouble } }: Pick<Row, 'group'>) {
  const scope = useContext(RunTasks).find((task) => task.id === owner)?.allowed_paths ?? [];
  return (
    <>
      <strong class="audit-owner">{owner || words.nobody}</strong>
      <span class="count">{entries.filter((entry) => entry.path).length}</span>
      {trouble > 0 && <Badge tone="bad">{words.problems(trouble)}</Badge>}
      <span class="mono one-line">{scope.join(', ')}</span>
    </>
  );
}

function Tree({ runId, audit, onlyMarked }: { runId: string; audit: Audit; onlyMarked: boolean }) {
  const [closed, toggle] = useToggles();
  const rows = useMemo(
    () =>
      entriesByOwner(audit).flatMap((group): Row[] => {
        const key = `${group.owner}\n`;
        const shown = group.entries.filter((entry) => !onlyMarked || entry.marks.length > 0);
        const below = closed.has(key) ? [] : treeRows(shown, closed, `${key} `, 1);
        return shown.length === 0 ? [] : [{ key, name: '', depth: 0 }, ...below].map((row) => ({ ...row, group }));
      }),
    [audit, closed, onlyMarked],
  );
  if (rows.length === 0)
    return <Empty icon={ShieldCheck} title={onlyMarked ? words.nothingMarked : words.nothingChanged} />;
  return (
    <VirtualList class="audit-tree" label={words.tree} items={rows} estimate={28} keyOf={(row) => row.key}>
      {({ key, name, depth, item, group }) =>
        item ? (
          <EntryRow runId={runId} owner={group.owner} name={name} depth={depth} entry={item} />
        ) : (
          <FolderRow
            depth={depth}
            closed={closed.has(key)}
            onToggle={() => {
              toggle(key);
            }}
          >
            {depth === 0 ? <OwnerLabel group={group} /> : name}
          </FolderRow>
        )
      }
    </VirtualList>
  );
}

export function AuditTab({ run }: RunProps) {
  const route = path`/runs/${run.id}/audit`;
  const live = useLive(
    (client) => client.get<Audit>(route),
    eventsOf(run.id, 'attempt.ended', 'audit.', 'checkout.', 'paths.', 'gate.'),
    [run.id],
  );
  const [onlyMarked, setOnlyMarked] = useState(false);
  const audit = live.value;
  const inOpenCheckout = run.workspace === 'checkout' && !run.ended_at;
  const flagged = [...(audit?.violations ?? []), ...(audit?.conflicts ?? [])];
  const paths = [
    ...new Set(flagged.filter((item) => item.path && item.attempt === undefined).map((item) => item.path)),
  ];
  const auditNow = inOpenCheckout && {
    label: words.auditNow,
    icon: RefreshCw,
    keys: 'a',
    run: () => {
      act(async (client) => words.audited(common.status[(await client.post<Audit>(route)).gate.status]));
    },
  };
  const accept = inOpenCheckout &&
    paths.length > 0 && {
      label: words.accept,
      icon: CheckCheck,
      run: () => {
        openDialog(<AcceptDialog runId={run.id} paths={paths} />);
      },
    };
  useCommands([auditNow, accept]);
  if (!audit) return <Missing live={live} />;
  return (
    <>
      <div class="toolbar">
        <StatusBadge status={audit.gate.status} />
        <span class="audit-reason">
          {audit.gate.status === 'failed' && flagged.length > 0 ? (
            words.standing(audit.violations.length, audit.conflicts.length)
          ) : (
            <Prose text={inOwnLanguage(audit.gate.reason)} />
          )}
        </span>
        <Checkbox label={words.onlyMarked} value={onlyMarked} onChange={setOnlyMarked} />
        <CommandButton command={accept} />
        <CommandButton command={auditNow} kind="primary" />
      </div>
      <p class="audit-help small muted">{words.how[run.workspace === 'checkout' ? 'checkout' : 'branch']}</p>
      <Tree runId={run.id} audit={audit} onlyMarked={onlyMarked} />
    </>
  );
}
