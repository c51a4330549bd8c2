// A few of the kills of tests/soak, and that their checks can fail.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { storeFile } from './support/faults.mjs';
import { Siege } from './support/kills.mjs';

test('daemons that are killed during writes, merges and landings lose nothing', async (t) => {
  const siege = new Siege(t, 1);
  for (let kills = 0; kills < 12; ++kills) await siege.kill();
  await siege.finish();
  t.diagnostic(JSON.stringify(siege.phases));

  const { project, ledger } = siege;
  const sql = (statement) => execFileSync('sqlite3', [storeFile(project), statement]);
  const mergeAgain = (branch) => {
    const again = project.git('commit-tree', '-p', branch, '-m', 'Again\n\nAgentd-Task: r2/a', `${branch}^{tree}`);
    project.git('update-ref', `refs/heads/${branch}`, again);
  };
  const losses = {
    'an acknowledged task is lost': () => sql(`DELETE FROM tasks WHERE id = '${ledger.tasks.at(-1)}'`),
    'the landing of r2 is lost': () => sql("UPDATE runs SET record = json_remove(record, '$.landing') WHERE number = 2"),
    'the store is damaged': () => sql("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '(run, id)', '(id, run)') WHERE name = 'tasks_by_id'"),
    'r2 did not merge each task once': () => mergeAgain('agentd/r2'),
    'main got a run twice': () => mergeAgain('main'),
    "the user's untracked.txt has changed": () => fs.rmSync(project.path('untracked.txt')),
    "the user's edited.txt has changed": () => project.git('restore', 'edited.txt'),
    "the user's index has changed": () => project.git('restore', '--staged', 'staged.txt'),
    "the user's branch has moved": () => mergeAgain('topic'),
  };
  const intact = project.path('../intact');
  fs.cpSync(project.root, intact, { recursive: true });
  for (const [complaint, plant] of Object.entries(losses)) {
    await t.test(`the checks notice that ${complaint}`, () => {
      plant();
      assert.throws(() => ledger.checkAll(), (error) => error.message.includes(complaint));
      fs.rmSync(project.root, { recursive: true });
      fs.cpSync(intact, project.root, { recursive: true });
    });
  }
});
