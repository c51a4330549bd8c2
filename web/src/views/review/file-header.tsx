import { ChevronDown, ChevronRight, MessageSquarePlus } from 'lucide-preact';

import { words } from '../../strings/review';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/fields';
import { Badge, Icon } from '../../ui/status';
import { type OnComment, Revealed } from './diff-lines';
import { EditorButton } from './editor';
import type { FileDiff } from './patch';
import { isViewed, toggleViewed } from './viewed';

function LineCounts({ files }: { files: FileDiff[] }) {
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0);
  return (
    <span class="line-counts">
      {sum('added') > 0 && <span class="tone-good">+{sum('added')}</span>}
      {sum('removed') > 0 && <span class="tone-bad">−{sum('removed')}</span>}
    </span>
  );
}

interface Props {
  runId: string;
  tree: string;
  file: FileDiff;
  folded: boolean;
  onFold: () => void;
  onComment?: OnComment;
}

export function FileHeader({ runId, tree, file, folded, onFold, onComment }: Props) {
  const firstChange = file.hunks[0]?.find((line) => line.kind !== 'context');
  return (
    <div class="diff-file row">
      <button type="button" class="row" aria-expanded={!folded} onClick={onFold}>
        <Icon of={folded ? ChevronRight : ChevronDown} />
        <span class="mono">
          <Revealed text={file.kind === 'renamed' ? `${file.oldPath} → ${file.path}` : file.path} />
        </span>
      </button>
      <LineCounts files={[file]} />
      {file.kind !== 'modified' && <span class="small muted wide-only">{words.kind[file.kind]}</span>}
      {file.mode && <Badge tone="warning">{words.mode(file.mode)}</Badge>}
      <span class="grow" />
      {file.tasks.length > 0 && <span class="small muted one-line wide-only">{words.by(file.tasks.join(', '))}</span>}
      <span class="diff-file-actions">
        {onComment && (
          <Button
            kind="ghost"
            icon={MessageSquarePlus}
            label={words.commentOnFile}
            onClick={() => {
              onComment(file);
            }}
          />
        )}
        {file.kind !== 'deleted' && (
          <EditorButton runId={runId} tree={tree} file={file.path} line={firstChange?.after ?? 1} />
        )}
        <Checkbox
          label={words.viewed}
          value={isViewed(file)}
          onChange={() => {
            toggleViewed(file);
          }}
        />
      </span>
    </div>
  );
}

export function DiffSummary({ files }: { files: FileDiff[] }) {
  const seen = files.filter(isViewed).length;
  return (
    <span class="row small muted">
      {seen > 0 ? words.viewedOf(seen, files.length) : words.fileCount(files.length)}
      <LineCounts files={files} />
    </span>
  );
}
