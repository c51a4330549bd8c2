// The lists beside the diff: its files, and its findings.
import type { Signal } from '@preact/signals';
import { Check, MessageSquare } from 'lucide-preact';
import { useMemo, useState } from 'preact/hooks';

import { route } from '../../state/route';
import { words } from '../../strings/review';
import { TextField } from '../../ui/fields';
import { FolderRow, indented, treeRows, useToggles } from '../../ui/file-tree';
import { Prose } from '../../ui/prose';
import { Icon } from '../../ui/status';
import { VirtualList } from '../../ui/virtual-list';
import { Revealed } from './diff-lines';
import type { Target } from './diff-view';
import { placeText, SeverityBadge } from './finding-card';
import { FindingFilters } from './finding-filters';
import type { Placed } from './findings';
import { ChangeIcon } from '../../ui/change-icon';
import type { FileDiff } from './patch';
import { isViewed } from './viewed';

interface Props {
  placed: Placed[];
  onChoose: (target: Target) => void;
}

export function FileList({ files, placed, inSight, onChoose }: Props & { files: FileDiff[]; inSight: Signal<string> }) {
  const [closed, toggle] = useToggles();
  const [search, setSearch] = useState('');
  const rows = useMemo(
    () =>
      treeRows(
        files.filter((file) => file.path.toLowerCase().includes(search.toLowerCase())),
        closed,
      ),
    [files, closed, search],
  );
  const current = inSight.value;
  const fileRow = (file: FileDiff, name: string, depth: number) => {
    const open = placed.filter(({ path, finding }) => path === file.path && finding.status === 'open').length;
    return (
      <button
        type="button"
        class="tree-row"
        style={indented(depth)}
        title={file.path}
        aria-current={file.path === current}
        onClick={() => {
          onChoose({ path: file.path });
        }}
      >
        {isViewed(file) ? <Icon of={Check} tone="neutral" /> : <ChangeIcon kind={file.kind} />}
        <span class={isViewed(file) ? 'grow one-line muted' : 'grow one-line'}>
          <Revealed text={name} />
        </span>
        {open > 0 && (
          <span class="open-count small muted" title={words.openFindings(open)}>
            <Icon of={MessageSquare} />
            {open}
          </span>
        )}
      </button>
    );
  };
  return (
    <>
      <TextField bare label={words.filterFiles} placeholder={words.filterFiles} value={search} onChange={setSearch} />
      <VirtualList label={words.files} items={rows} estimate={28} keyOf={(row) => row.key}>
        {({ key, name, depth, item }) =>
          item ? (
            fileRow(item, name, depth)
          ) : (
            <FolderRow
              depth={depth}
              closed={closed.has(key)}
              onToggle={() => {
                toggle(key);
              }}
            >
              <span class="one-line">{name}</span>
            </FolderRow>
          )
        }
      </VirtualList>
    </>
  );
}

export function FindingList({ placed, onChoose }: Props) {
  const { query } = route.value;
  return (
    <>
      <FindingFilters />
      {placed.length === 0 && <p class="muted small">{words.noFindings}</p>}
      <VirtualList label={words.findings} items={placed} estimate={56} keyOf={({ id }) => id}>
        {({ id, path, line, finding }) => (
          <button
            type="button"
            class={`tree-row finding-row ${finding.status}`}
            aria-current={id === query.finding}
            onClick={() => {
              onChoose({ remark: id });
            }}
          >
            <SeverityBadge finding={finding} />
            <span class="grow">
              <span class="two-lines">
                <Prose text={finding.title} />
              </span>
              <span class="facts one-line">
                <span>{finding.status === 'open' ? id : words.status[finding.status]}</span>
                {path && <span>{placeText(path.slice(path.lastIndexOf('/') + 1), line)}</span>}
              </span>
            </span>
          </button>
        )}
      </VirtualList>
    </>
  );
}
