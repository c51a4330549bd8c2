// The panel's reading of a patch, against git's own patches of seeded random edits.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { importViews } from './support/panel-modules.mjs';
import { Project } from './support/project.mjs';

const { followLine, piecesOf, readDiff, rowsOf } = await importViews('review/patch', 'review/rows', 'review/highlight');

let seed = 5;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

// Each line is unique, and some look like parts of a patch.
const starts = ['let a = ', '-- a/', '++ b/', '@@ -1 +1 @@ ', 'diff --git ', '\\ ', '/* 漢😀 ', 'x\rdiff --git ', '"*/'];
let made = 0;
const newLine = () => `${starts[below(starts.length)]}${made++}`;
const edited = (lines) => lines.flatMap((line) => [[], [newLine()], [newLine(), line], [line, newLine(), newLine()]][below(24)] ?? [line]);

test('rows give back both files, and a line is followed to where it went', (t) => {
  const names = Array.from({ length: 60 }, (_, at) => `${['plain', 'with space', '导出', 'a"b', 'x b'][at % 5]}/${at}.js`);
  const before = Object.fromEntries(names.map((name) => [name, Array.from({ length: 1 + below(150) }, newLine)]));
  const after = Object.fromEntries(names.map((name) => [name, [...edited(before[name]), ...(below(2) ? [] : [newLine()])]]));
  const asFiles = (files) => Object.fromEntries(names.map((name) => [name, files[name].map((line) => `${line}\n`).join('')]));
  const project = new Project(t, { files: asFiles(before) });
  project.write(asFiles(after));
  const files = readDiff({ patch: `${project.git('diff')}\n`, files: [] });
  assert.deepEqual(files.map((file) => file.path).sort(), names.filter((name) => before[name].join() !== after[name].join()).sort());

  for (const file of files) {
    const [old, present] = [before[file.path], after[file.path]];
    const remarks = present.map((_, at) => ({ id: String(at), path: file.path, line: at + 1 }));
    for (const split of [false, true]) {
      const rows = rowsOf([file], remarks, { split, isFolded: () => false, textFor: () => present });
      const side = (name, absent) => rows.map((row) => row.line ?? row[name]).filter((line) => line && line.kind !== absent);
      assert.deepEqual(side('left', 'added').map((line) => [line.before, line.text]), old.map((text, at) => [at + 1, text]));
      assert.deepEqual(side('right', 'removed').map((line) => [line.after, line.text]), present.map((text, at) => [at + 1, text]));
      const remarked = rows.flatMap((row, at) => (row.remark ? [(rows[at - 1].line ?? rows[at - 1].right).text] : []));
      assert.deepEqual(remarked, present);
      assert.equal(new Set(rows.map((row) => row.key)).size, rows.length);
    }
    for (const line of file.hunks.flat()) assert.equal(piecesOf(line, file.path).map((piece) => piece.text).join(''), line.text);
    old.forEach((text, at) => {
      const { line, touched } = followLine(file, at + 1);
      assert.deepEqual([touched, touched || present[line - 1] === text], [!present.includes(text), true], `${file.path}:${at + 1}`);
    });
  }
});
