import './file-list.css';

import { File } from 'lucide-preact';

import { formatBytes } from '../strings/format';
import { FolderRow, indented, treeRows, useToggles } from './file-tree';
import { Icon } from './status';
import { VirtualList } from './virtual-list';

interface Props {
  label: string;
  files: { path: string; size: number }[];
  current?: string;
  onChoose: (path: string) => void;
}

/** A folder's files as a tree, with their sizes. */
export function FileList({ label, files, current, onChoose }: Props) {
  const [closed, toggle] = useToggles();
  return (
    <VirtualList class="file-list" label={label} items={treeRows(files, closed)} estimate={28} keyOf={({ key }) => key}>
      {({ key, name, depth, item }) =>
        item ? (
          <button
            type="button"
            class="tree-row"
            style={indented(depth)}
            aria-current={item.path === current}
            onClick={() => {
              onChoose(item.path);
            }}
          >
            <Icon of={File} tone="neutral" />
            <span class="one-line grow">{name}</span>
            <span class="small muted">{formatBytes(item.size)}</span>
          </button>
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
  );
}
