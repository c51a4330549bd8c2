import { FileDiff, FileMinus, FilePlus, FileSymlink } from 'lucide-preact';

import { words } from '../strings/review';
import { Icon } from './status';

const looks = {
  added: { of: FilePlus, tone: 'good' },
  modified: { of: FileDiff, tone: 'neutral' },
  deleted: { of: FileMinus, tone: 'bad' },
  renamed: { of: FileSymlink, tone: 'neutral' },
} as const;

export function ChangeIcon({ kind }: { kind: keyof typeof looks }) {
  return (
    <span class="change-icon" role="img" aria-label={words.kind[kind]} title={words.kind[kind]}>
      <Icon {...looks[kind]} />
    </span>
  );
}
