// A diff from the daemon as files, hunks and lines.
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff';

import type { Diff } from '../../api/review-types';
import type { Change } from '../../api/types';

/** Lines are highlighted a block at a time, so that only those near the screen cost anything. */
const blockSize = 120;

export interface Line {
  kind: 'context' | 'added' | 'removed';
  text: string;
  /** Its number before and after. On the side that lacks it, the number of the line that follows. */
  before: number;
  after: number;
  block: Line[];
  /** The line that it replaces, or that replaces it. */
  twin?: Line;
  lacksNewline?: boolean;
}

export interface FileDiff {
  path: string;
  kind: Change['kind'] | 'renamed';
  oldPath: string;
  /** Changes with the content. */
  version: string;
  tasks: string[];
  hunks: Line[][];
  added: number;
  removed: number;
  /** Why its lines are not shown. */
  hidden?: 'binary' | 'tooLarge';
  /** A change of mode, or the mode of a new file that is not a plain one. */
  mode: string;
}

const kinds: Partial<Record<string, Line['kind']>> = { ' ': 'context', '+': 'added', '-': 'removed' };

function linesOf(marked: string[], before: number, after: number) {
  const lines: Line[] = [];
  let block: Line[] = [];
  let unpaired: Line[] = [];
  let paired = 0;
  for (const text of marked) {
    const kind = kinds[text.charAt(0)];
    const last = lines.at(-1);
    if (!kind) {
      if (last) last.lacksNewline = true;
      continue;
    }
    if (block.length === blockSize) block = [];
    const line: Line = { kind, text: text.slice(1), before, after, block };
    if (kind === 'context' || (kind === 'removed' && last?.kind === 'added')) [unpaired, paired] = [[], 0];
    if (kind === 'removed') unpaired.push(line);
    if (kind === 'added' && (line.twin = unpaired[paired++])) line.twin.twin = line;
    if (kind !== 'added') before++;
    if (kind !== 'removed') after++;
    block.push(line);
    lines.push(line);
  }
  return lines;
}

const readHunk = (hunk: StructuredPatchHunk) => linesOf(hunk.lines, hunk.oldStart, hunk.newStart);

/** Lines that are the same on both sides. */
export const unchangedLines = (texts: string[], before: number, after: number) =>
  linesOf(
    texts.map((text) => ` ${text}`),
    before,
    after,
  );

function modeOf({ oldMode, newMode }: StructuredPatch) {
  if (oldMode && newMode) return `${oldMode} → ${newMode}`;
  return newMode && newMode !== '100644' ? newMode : '';
}

function readFile(section: string): FileDiff[] {
  return parsePatch(section).map((patch) => {
    const [oldPath, newPath] = [patch.oldFileName?.slice(2) ?? '', patch.newFileName?.slice(2) ?? ''];
    const path = patch.isDelete ? oldPath : newPath;
    const hunks = patch.hunks.map(readHunk);
    const count = (kind: Line['kind']) => hunks.flat().filter((line) => line.kind === kind).length;
    return {
      path,
      kind: patch.isCreate ? 'added' : patch.isDelete ? 'deleted' : patch.isRename ? 'renamed' : 'modified',
      oldPath: patch.isRename ? oldPath : path,
      version: `${path} ${/\nindex (\S+)/.exec(section)?.[1] ?? ''} ${modeOf(patch)}`,
      tasks: [],
      hunks,
      added: count('added'),
      removed: count('removed'),
      hidden: patch.isBinary ? 'binary' : undefined,
      mode: modeOf(patch),
    };
  });
}

/** Git shows a file that became a symlink, or the reverse, as a deletion and then an addition. */
function joined(deleted: FileDiff, added: FileDiff): FileDiff {
  const hunks = [[...deleted.hunks.flat(), ...added.hunks.flat()]];
  return { ...added, kind: 'modified', hunks, removed: deleted.removed, mode: added.mode || '100644' };
}

/** Every changed file, also those that a patch over the limit leaves out. */
export function readDiff(diff: Diff) {
  const sections = diff.patch.split(/\n(?=diff --git )/).filter(Boolean);
  if (diff.truncated) sections.pop();
  const files = new Map<string, FileDiff>();
  for (const file of sections.flatMap(readFile)) {
    const earlier = files.get(file.path);
    files.set(file.path, earlier ? joined(earlier, file) : file);
  }
  const renamed = new Set([...files.values()].map((file) => file.oldPath));
  for (const { path, kind, tasks = [] } of diff.files) {
    const file = files.get(path);
    if (file) file.tasks = tasks;
    else if (!renamed.has(path)) {
      const version = `${path} ${diff.to}`;
      files.set(path, {
        path,
        kind,
        oldPath: path,
        version,
        tasks,
        hunks: [],
        added: 0,
        removed: 0,
        hidden: 'tooLarge',
        mode: '',
      });
    }
  }
  return [...files.values()];
}

/** Where a line from before a change is after it, and whether the change touched it. */
export function followLine(file: FileDiff, number: number) {
  let shift = 0;
  for (const line of file.hunks.flat()) {
    if (line.kind !== 'added' && line.before === number) {
      return { line: (line.twin ?? line).after, touched: line.kind === 'removed' };
    }
    if (line.before > number) break;
    shift += line.kind === 'added' ? 1 : line.kind === 'removed' ? -1 : 0;
  }
  return { line: number + shift, touched: false };
}
