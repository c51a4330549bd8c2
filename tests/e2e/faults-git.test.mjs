// Lock files that a crashed git has left. agentd removes none from the user's repository, where another git may hold them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { killDaemon } from './support/crashes.mjs';
import { failsWith, loggedErrors, startHeldRun } from './support/faults.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, changedBy, exits, taskOf, worker } from './support/runs.mjs';
import { historyOf } from './support/supervision.mjs';

const simpleRun = { task: 'Simple', verify: 'true', tasks: [worker('api')] };
const status = (project) => project.git('--no-optional-locks', 'status', '--porcelain');

/** Gives the way to remove it, which fails if agentd has. */
function leaveLock(project, file) {
  project.write({ [`${file}.lock`]: '' });
  return () => fs.rmSync(project.path(`${file}.lock`));
}

function projectWithOwner(t) {
  const project = new Project(t, { files: { 'api/old.txt': 'old\n', 'notes.txt': 'notes\n' } });
  project.git('config', 'user.name', 'Owner');
  project.git('config', 'user.email', 'owner@localhost');
  return project;
}

const editingRun = { ...simpleRun, tasks: [worker('api', 'echo $AGENTD_RUN >> api/old.txt; echo new > api/$AGENTD_RUN.txt')] };

test('a landing that meets a lock names it, changes nothing, and works once it is gone', async (t) => {
  const project = projectWithOwner(t);
  project.write({ 'notes.txt': 'edited\n', 'staged.txt': 'staged\n' });
  project.git('add', 'staged.txt');
  const before = status(project);
  for (const flags of [[], ['--squash']]) {
    const run = exits(0, project.run(editingRun));
    for (const file of ['index', 'HEAD', 'refs/heads/main']) {
      await t.test(`${file}.lock ${flags}`, () => {
        const unlock = leaveLock(project, `.git/${file}`);
        const result = project.agentd(['land', ...flags]);
        unlock();
        failsWith(new RegExp(`\\.git/${file}\\.lock': File exists`), result);
        assert.deepEqual([project.git('rev-parse', 'main'), status(project)], [run.base, before]);
      });
    }
    exits(0, project.agentd(['land', ...flags]));
    assert.deepEqual([project.git('rev-parse', 'main^{tree}'), status(project)], [run.tree, before]);
  }
});

test('a landing whose daemon is killed during a hook', async (t) => {
  const project = projectWithOwner(t);
  async function killedLanding(verdict, ...flags) {
    const signals = new Signals(project);
    const hook = `#!/bin/sh\n[ -e ${signals.path('up')} ] && exit 0\n${signals.sending('up')}; ${signals.awaiting('go')}; exit ${verdict}\n`;
    fs.writeFileSync(project.path('.git/hooks/pre-commit'), hook, { mode: 0o755 });
    const run = exits(0, project.run(editingRun));
    const landing = project.start(['land', '--squash', ...flags]);
    await signals.received('up');
    await killDaemon(project);
    assert.notEqual((await landing.done).status, 0);
    return { run, endHook: () => signals.send('go') };
  }
  const assertLandedOnce = (run, branch = 'main') =>
    assert.deepEqual([project.git('log', '--format=%T', `${run.base}..${branch}`), status(project)], [run.tree, '']);

  for (const [name, verdict] of [['passes', 0], ['refuses', 1]]) {
    await t.test(`is made once if the hook then ${name}`, async () => {
      const { run, endHook } = await killedLanding(verdict);
      assert.notEqual(status(project), '');
      const scratch = () => fs.readdirSync(project.home, { recursive: true }).filter((name) => new RegExp(`/${run.id}/tmp-[^/]*$`).test(name));
      const again = project.start(['land', '--squash']);
      await until(() => scratch().length === 2, 'the second landing to begin');
      endHook();
      exits(0, await again.done);
      assertLandedOnce(run);
    });
  }
  await t.test('leaves no worktree in the repository', async () => {
    project.git('branch', 'release');
    const { run, endHook } = await killedLanding(1, '--onto', 'release');
    endHook();
    exits(0, project.agentd(['land', '--squash', '--onto', 'release']));
    assertLandedOnce(run, 'release');
    assert.equal(project.git('worktree', 'list').split('\n').length, 1);
  });
  await t.test('is not taken back over what the user has written since', async () => {
    const { endHook } = await killedLanding(1);
    endHook();
    const before = project.read('api/old.txt');
    project.write({ 'api/old.txt': 'mine\n' });
    failsWith(/overwrite uncommitted work in api\/old\.txt/, project.agentd(['land', '--squash']));
    assert.equal(project.read('api/old.txt'), 'mine\n');
    project.git('add', 'api/old.txt');
    project.write({ 'api/old.txt': before });
    failsWith(/overwrite uncommitted work in api\/old\.txt/, project.agentd(['land', '--squash']));
    assert.equal(project.git('show', ':api/old.txt'), 'mine');
  });
});

test('taking a landing back', async (t) => {
  function completed(t, files, command) {
    const project = new Project(t, { files });
    project.git('config', 'user.name', 'Owner');
    project.git('config', 'user.email', 'owner@localhost');
    const run = exits(0, project.run({ ...simpleRun, tasks: [{ id: 'all', command, allowed_paths: ['**'] }] }));
    return { project, run };
  }
  /** A squash waits in its hook while `meanwhile` runs, and is then refused. */
  async function refusedLanding(project, meanwhile) {
    const signals = new Signals(project);
    const hook = project.path('.git/hooks/pre-commit');
    fs.writeFileSync(hook, `#!/bin/sh\n${signals.sending('up')}; ${signals.awaiting('go')}; exit 1\n`, { mode: 0o755 });
    const landing = project.start(['land', '--squash']);
    await signals.received('up');
    await meanwhile();
    fs.rmSync(hook);
    signals.send('go');
    return landing.done;
  }

  for (const [name, files, command, removed, mine] of [
    ['an edit made during a hook', { notes: 'a\n' }, 'echo b >> notes', [], 'notes'],
    ['a folder in the place of a changed file', { notes: 'a\n' }, 'echo b >> notes', ['notes'], 'notes/mine'],
    ['a file in the place of a removed folder', { 'todo/a': 'a\n', other: '' }, 'rm -r todo', [], 'todo'],
    ['a file in a folder that replaced a file', { config: 'a\n' }, 'rm config; mkdir config; echo a > config/a', [], 'config/mine'],
  ]) {
    await t.test(`spares ${name}`, async (t) => {
      const { project } = completed(t, files, command);
      failsWith(/The run's files stay in/, await refusedLanding(project, () => {
        removed.forEach((file) => fs.rmSync(project.path(file)));
        project.write({ [mine]: 'mine\n' });
      }));
      failsWith(/overwrite uncommitted work/, project.agentd(['land']));
      assert.equal(project.read(mine), 'mine\n');
    });
  }
  await t.test("spares the user's own merge of the run", async (t) => {
    const { project, run } = completed(t, { notes: 'a\n' }, 'echo b >> notes; echo new > new');
    await refusedLanding(project, () => killDaemon(project));
    project.git('reset', '--hard');
    project.git('merge', '--no-ff', '--no-commit', run.branch);
    failsWith(/finish or abort the merge/, project.agentd(['land']));
    assert.equal(project.git('write-tree'), run.tree);
  });
  for (const [name, files, command, cone] of [
    ['a file that became a folder', { config: 'a\n' }, 'rm config; mkdir config; echo a > config/a'],
    ['a folder that became a file', { 'config/a': 'a\n' }, 'rm -r config; echo a > config'],
    ['a folder that became a link', { 'lib/a': 'a\n' }, 'mkdir src; mv lib src/lib; ln -s src/lib lib'],
    ['a sparse checkout', { 'in/a': 'a\n', 'out/a': 'a\n' }, 'echo b >> in/a; echo b >> out/a', 'in'],
  ]) {
    await t.test(`works for ${name}`, (t) => {
      const { project, run } = completed(t, files, command);
      if (cone) project.git('sparse-checkout', 'set', cone);
      const unlock = leaveLock(project, '.git/refs/heads/main');
      failsWith(/main\.lock/, project.agentd(['land']));
      unlock();
      assert.deepEqual([status(project), fs.existsSync(project.path('out'))], ['', false]);
      exits(0, project.agentd(['land', ...(cone ? [] : ['--no-commit'])]));
      project.git('add', '--all');
      assert.equal(project.git('write-tree'), run.tree);
    });
  }
});

test("locks on the user's index, HEAD and packed refs do not disturb a run", (t) => {
  const project = new Project(t);
  project.write({ 'README.md': 'edited\n' });
  const unlocks = ['index', 'HEAD', 'packed-refs', 'config'].map((file) => leaveLock(project, `.git/${file}`));
  assert.deepEqual(changedBy(project, exits(0, project.run({ ...simpleRun, base: 'working-tree' }))), ['api/new.txt']);

  failsWith(/packed-refs\.lock': File exists/, project.agentd(['delete', 'r1', '--force']));
  unlocks.forEach((unlock) => unlock());
  exits(0, project.agentd(['delete', 'r1', '--force']));
  assert.equal(project.git('for-each-ref', '--format=%(refname)'), 'refs/heads/main');
});

test("locks on a run's refs", async (t) => {
  const project = new Project(t);
  await t.test('refuse a new run', () => {
    const unlock = leaveLock(project, '.git/refs/heads/agentd/r1');
    failsWith(/agentd\/r1\.lock': File exists/, project.agentd(['run', project.runFile(simpleRun)]));
    unlock();
  });
  await t.test('leave its branch behind with one note, until it lands', async () => {
    const signals = new Signals(project);
    await startHeldRun(project, signals);
    const unlock = leaveLock(project, '.git/refs/heads/agentd/r1');
    signals.send('go');
    const run = exits(0, project.agentd(['wait', '--json']));
    assert.equal(run.warnings.length, 1);
    assert.match(run.warnings[0], /agentd\/r1\.lock': File exists/);
    assert.equal(project.git('rev-parse', run.branch), run.base);
    unlock();
    exits(0, project.agentd(['land']));
    assert.deepEqual([project.git('rev-parse', run.branch), exits(0, project.agentd(['status', '--json'])).warnings], [run.tip, []]);
  });
  await t.test('fail one attempt, whose files stay', async () => {
    const signals = new Signals(project);
    const { worktree } = await startHeldRun(project, signals, { max_attempts: 1 });
    leaveLock(project, '.git/refs/agentd/r2/attempts/api/1');
    signals.send('go');
    assert.match(taskOf(exits(1, project.agentd(['wait', '--json'])), 'api').reason, /api\/1\.lock': File exists/);
    exits(0, project.agentd(['retry', 'api']));
    assert.equal(fs.readFileSync(path.join(worktree, 'api/work'), 'utf8'), '1\n1\n');
  });
  assert.deepEqual(loggedErrors(project), []);
});

test("locks in agentd's own git directories cost nothing", async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const { run, worktree } = await startHeldRun(project, signals, { max_attempts: 1, rest: 'git add --all' });
  await killDaemon(project);
  const indexes = ['.codex-multi-agent/runs/r1/attempts/api/1/tracker', path.join(worktree, '../git')];
  for (const folder of [...indexes, '.codex-multi-agent/runs/r1/git']) {
    assert.ok(fs.existsSync(project.path(path.join(folder, 'HEAD'))), folder);
    for (const file of ['index', 'HEAD', 'packed-refs', 'config']) leaveLock(project, path.join(folder, file));
  }
  signals.send('go');
  exits(0, project.agentd(['wait']));
  assert.equal(project.git('show', `${run.branch}:api/work`), '1\n2');
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['interrupted', 'completed']);
  assert.deepEqual(loggedErrors(project), []);
});
