// `agentd gc`: what it shows, what it removes, and all that it must keep.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { Signals, exits, worker } from './support/runs.mjs';
import { settlesAt, unsnapshottable, worktreesOf, worktreesRoot } from './support/worktrees.mjs';

const gc = (project, ...flags) => exits(0, project.agentd(['gc', '--json', ...flags]));
const outcomes = (report) => Object.fromEntries(report.runs.map((run) => [run.id, run.removed ? 'removed' : run.reason]));
const go = (project, tasks, ...flags) => project.run({ task: 'Work', verify: 'true', max_attempts: 1, tasks }, ...flags);
const refsOf = (project, id) => project.git('for-each-ref', `refs/agentd/${id}`, `refs/heads/agentd/${id}`);
const asUser = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost'];

function landed(project, id) {
  const run = exits(0, go(project, [worker(id)]));
  exits(0, project.agentd(['land', run.id]));
  return run;
}

test('a dry run shows sizes and removes nothing; then an old landed run and the pool go', async (t) => {
  const project = new Project(t, { files: { 'big.txt': 'x'.repeat(300_000) } });
  exits(0, go(project, [worker('a', 'yes | head -c 100000; mkdir a; echo x > a/x')]));
  exits(0, project.agentd(['land']));
  await settlesAt(project, 2);

  const dry = gc(project, '--dry-run', '--older-than', '0');
  assert.ok(dry.bytes.store > 0 && dry.bytes.pool > 600_000 && dry.runs[0].log_bytes > 100_000 && dry.bytes.logs > dry.runs[0].log_bytes);
  assert.ok(dry.freed_bytes > 700_000);
  assert.deepEqual(outcomes(dry), { r1: 'removed' });
  assert.match(project.agentd(['gc', '--dry-run']).stdout, /^pool +6\d\d\.\d kB$[^]*^r1 +completed .* kept: it is too recent$[^]*would remove[^]*^Would free/m);
  assert.equal(worktreesOf(project).length, 2);
  assert.notEqual(refsOf(project, 'r1'), '');

  assert.deepEqual(outcomes(gc(project)), { r1: 'it is too recent' });
  assert.deepEqual(worktreesOf(project), []);
  assert.deepEqual(outcomes((await project.api('POST', '/gc', { older_than: '0s' })).body), { r1: 'removed' });
  assert.equal(refsOf(project, 'r1'), '');
  assert.equal((await project.api('GET', '/runs/r1')).status, 404);
  assert.equal(fs.existsSync(project.path('.codex-multi-agent/runs/r1')), false);
  assert.equal(project.read('a/x'), 'x\n');
});

test('`retention` is the default age, and a bad age removes nothing', (t) => {
  const project = new Project(t);
  landed(project, 'a');
  const bad = project.agentd(['gc', '--older-than', 'soon']);
  exits(2, bad);
  assert.match(bad.stderr, /"soon" is not a duration/);
  project.configure({ retention: '2d' });
  assert.equal(gc(project).older_than_ms, 2 * 86_400_000);
  assert.deepEqual(outcomes(gc(project)), { r1: 'it is too recent' });
});

test('no run with work that the user has nowhere else is pruned', (t) => {
  const project = new Project(t);
  exits(0, go(project, [worker('unlanded')]));
  exits(1, go(project, [worker('failed', 'mkdir failed; echo x > failed/x; exit 1')]));
  const undone = project.git('rev-parse', landed(project, 'undone').branch).slice(0, 10);
  project.git('reset', '--quiet', '--hard', 'HEAD~');
  const { branch } = landed(project, 'continued');
  project.git('switch', '--quiet', branch);
  project.commit('Go on by hand');
  project.git('switch', '--quiet', 'main');
  project.git(...asUser, 'merge', '--quiet', exits(0, go(project, [worker('merged')])).branch);
  exits(1, go(project, [worker('empty', 'exit 1')]));
  exits(3, project.run({ task: 'Open', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] }));

  assert.deepEqual(outcomes(gc(project, '--older-than', '0')), {
    r1: 'its work was not landed',
    r2: 'the work of failed was never merged',
    r3: `it was landed as ${undone}, which is on none of your branches now`,
    r4: 'agentd/r4 has commits that are on no other branch',
    r5: 'removed',
    r6: 'removed',
    r7: 'it has not ended',
  });
  assert.equal(project.git('show', 'refs/agentd/r2/attempts/failed/1:failed/x'), 'x');
  exits(0, project.agentd(['land', 'r1']));
});

test('a run that was landed without a commit stays until its files are committed', (t) => {
  const project = new Project(t);
  exits(0, go(project, [worker('a')]));
  exits(0, project.agentd(['land', '--no-commit']));
  assert.match(outcomes(gc(project, '--older-than', '0')).r1, /landed without a commit/);
  project.commit('Take it');
  assert.deepEqual(outcomes(gc(project, '--older-than', '0')), { r1: 'removed' });
});

test('a worktree with the only copy of some work stays, also once its run is deleted', (t) => {
  const project = new Project(t);
  exits(1, go(project, [unsnapshottable(project, 'a')]));
  const report = gc(project, '--older-than', '0');
  const [{ path: worktree, reason }] = report.worktrees;
  assert.match(reason, /only copy of work in r1/);
  assert.deepEqual(outcomes(report), { r1: `some of its work is only in ${worktree}` });
  exits(0, project.agentd(['delete', 'r1']));
  assert.equal(gc(project, '--older-than', '0').worktrees[0].removed, false);
  assert.equal(project.read(`${worktree}/a/work.bad`), 'precious\n');
});

test('leftovers go, while worktrees in use and linked ones stay', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const linked = JSON.parse(project.agentd(['tool', 'worktree', '--json-in', '{"action": "create", "task_id": "mine"}']).stdout).worktree_path;
  const slow = worker('slow', `mkdir slow; echo x > slow/x; ${signals.sending('up')}; ${signals.awaiting('go')}`);
  exits(0, project.run({ task: 'Busy', agent: 'none', tasks: [slow, { id: 'claimed', allowed_paths: ['claimed/**'] }] }, '--detach'));
  await signals.received('up');
  const { folder } = (await project.api('POST', '/runs/r1/tasks/claimed/claim', {})).body;
  exits(0, project.run({ task: 'Quick', tasks: [worker('a')] }));
  const leftover = `${worktreesRoot(project)}/r9/tasks/old-1/tree`;
  project.write({ [`${leftover}/file`]: 'x', [`${folder}/claimed/x`]: 'x' });

  const report = gc(project, '--older-than', '0');
  assert.deepEqual(report.worktrees.filter((item) => item.removed).map((item) => item.path), [leftover]);
  assert.deepEqual([leftover, `${folder}/claimed/x`, `${linked}/README.md`].map(fs.existsSync), [false, true, true]);
  assert.equal(worktreesOf(project).length, 3);
  signals.send('go');
});
