// A diff as the rows of one long list.
import { type FileDiff, type Line, unchangedLines } from './patch';

/** Git's context around a change. A last hunk with less of it reaches the end of the file. */
const contextLines = 3;

/** Something to show below a line; with line 0, above the file; with a path that the diff lacks, above all files. */
export interface Remark {
  id: string;
  path: string;
  line: number;
}

/** Lines between hunks. `count` is Infinity for those after the last. */
export interface Gap {
  before: number;
  after: number;
  count: number;
}

export type Row<Note> = { key: string; file?: FileDiff } & (
  | { type: 'file' | 'blank'; file: FileDiff }
  | { type: 'gap'; file: FileDiff; gap: Gap }
  | { type: 'line'; file: FileDiff; line: Line }
  | { type: 'pair'; file: FileDiff; left?: Line; right?: Line }
  | { type: 'remark'; remark: Note }
);

export interface Layout {
  split: boolean;
  isFolded: (file: FileDiff) => boolean;
  /** The whole file's lines, if the person has opened this gap. */
  textFor: (file: FileDiff, gap: Gap) => string[] | undefined;
}

function partsOf(file: FileDiff) {
  const parts: (Line[] | Gap)[] = [];
  let [before, after] = [1, 1];
  for (const hunk of file.hunks) {
    const [first, last] = [hunk[0], hunk.at(-1)];
    if (!first || !last) continue;
    if (first.after > after) parts.push({ before, after, count: first.after - after });
    parts.push(hunk);
    [before, after] = [last.before + 1, last.after + 1];
  }
  const tail = file.hunks.at(-1)?.slice(-contextLines);
  if (tail?.every((line) => line.kind === 'context')) parts.push({ before, after, count: Infinity });
  return parts;
}

function lineRow(file: FileDiff, line: Line, split: boolean): Row<never> | undefined {
  const key = `${file.path}\n${line.before},${line.after},${line.kind}`;
  if (!split) return { key, type: 'line', file, line };
  if (line.kind === 'added') return line.twin ? undefined : { key, type: 'pair', file, right: line };
  return { key, type: 'pair', file, left: line, right: line.kind === 'context' ? line : line.twin };
}

const remarkRow = <Note extends Remark>(remark: Note, file?: FileDiff): Row<Note> => ({
  key: `\n${remark.id}`,
  type: 'remark',
  file,
  remark,
});

function addFile<Note extends Remark>(rows: Row<Note>[], file: FileDiff, remarks: Note[], layout: Layout) {
  rows.push({ key: file.path, type: 'file', file });
  if (layout.isFolded(file)) return;
  remarks.sort((one, other) => one.line - other.line);
  let next = 0;
  const addRemarksUpTo = (line: number) => {
    for (let remark; (remark = remarks[next]) && remark.line <= line; next++) rows.push(remarkRow(remark, file));
  };
  const addLines = (lines: Line[]) => {
    for (const line of lines) {
      const row = lineRow(file, line, layout.split);
      if (row) rows.push(row);
      const shown = row?.type === 'pair' ? row.right : row && line;
      if (shown && shown.kind !== 'removed') addRemarksUpTo(shown.after);
    }
  };
  addRemarksUpTo(0);
  if (file.hunks.length === 0) rows.push({ key: `${file.path}\n`, type: 'blank', file });
  for (const part of partsOf(file)) {
    if (Array.isArray(part)) {
      addLines(part);
      continue;
    }
    const text = layout.textFor(file, part);
    if (text) {
      addLines(unchangedLines(text.slice(part.after - 1, part.after - 1 + part.count), part.before, part.after));
    } else {
      rows.push({ key: `${file.path}\n${part.after}`, type: 'gap', file, gap: part });
      addRemarksUpTo(part.after - 1 + part.count);
    }
  }
  addRemarksUpTo(Infinity);
}

export function rowsOf<Note extends Remark>(files: FileDiff[], remarks: Note[], layout: Layout) {
  const byPath = new Map(files.map((file) => [file.path, [] as Note[]]));
  const rows: Row<Note>[] = [];
  for (const remark of remarks) {
    const ofFile = byPath.get(remark.path);
    if (ofFile) ofFile.push(remark);
    else rows.push(remarkRow(remark));
  }
  for (const file of files) addFile(rows, file, byPath.get(file.path) ?? [], layout);
  return rows;
}
