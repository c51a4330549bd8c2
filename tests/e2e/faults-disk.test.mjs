// A disk that is full or read-only, under the store, the worktrees, the repository or the checkout.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { killDaemon } from './support/crashes.mjs';
import { failsWith, holdUp, integrityOf, loggedErrors, startHeldRun, testWithMounts } from './support/faults.mjs';
import { Signals, changedBy, exits, taskOf, worker } from './support/runs.mjs';
import { get, historyOf } from './support/supervision.mjs';

const simpleRun = { task: 'Simple', verify: 'true', max_attempts: 2, tasks: [worker('api')] };
const stateOf = (project) => project.path('.codex-multi-agent');
const worktreesOf = (project) => path.join(project.home, '.local/state/agentd');
const status = (project) => project.git('status', '--porcelain');

testWithMounts("a full disk under the store refuses writes and holds up an attempt, and both go on when there is room", async (project, mounts) => {
  const disk = mounts.smallDisk(stateOf(project));
  const signals = new Signals(project);
  await startHeldRun(project, signals, { max_attempts: 1 });
  exits(3, project.run({ task: 'List', agent: 'none', tasks: [{ id: 'first', allowed_paths: 'first' }] }));
  const add = (id) => project.api('POST', '/runs/r2/tasks', { id, allowed_paths: id });
  const acknowledged = ['first'];
  disk.fill({ sparing: 200_000 });
  for (let n = 0, refusals = 0; refusals < 30; ++n) {
    const { status, body } = await add(`t${n}`);
    if (status === 201) {
      acknowledged.push(`t${n}`);
    } else {
      assert.deepEqual([status, body.code], [503, 'store_error']);
      assert.match(body.detail, /agentd\.db failed: database or disk is full; free some space/);
      refusals += 1;
    }
  }
  const stored = async () => (await get(project, '/runs/r2/tasks?limit=1000')).items.map((task) => task.id);
  assert.ok(acknowledged.length > 1);
  assert.deepEqual(await stored(), acknowledged);

  signals.send('go');
  assert.match(await holdUp(project), /disk is full/);
  assert.match(project.agentd(['status', 'r1']).stderr, /held up.*disk is full/);
  assert.ok(loggedErrors(project).length <= 3, loggedErrors(project).join('\n'));

  disk.free();
  assert.deepEqual(changedBy(project, exits(0, project.agentd(['wait', 'r1', '--json']))), ['api/work']);
  assert.equal((await get(project, '/status')).status, 'ok');
  assert.equal((await add('last')).status, 201);
  await killDaemon(project);
  project.connect();
  assert.deepEqual(await stored(), [...acknowledged, 'last']);
  assert.equal(integrityOf(project), 'ok');
});

testWithMounts('a daemon that cannot write its folder says why, and starts once it can', (project, mounts) => {
  const disk = mounts.smallDisk(stateOf(project));
  const before = exits(0, project.run(simpleRun));
  exits(0, project.agentd(['stop']));
  disk.fill();
  failsWith(/could not start.*(No space left on device|disk is full)/, project.agentd(['status']));
  disk.free();
  const makeWritable = mounts.readOnly(stateOf(project));
  failsWith(/could not start.*Read-only file system.*\.codex-multi-agent/, project.agentd(['status']));
  makeWritable();
  assert.deepEqual(exits(0, project.agentd(['status', '--json'])), before);
});

/** Each breaks a place, and gives the way to mend it. */
const breakages = {
  'a full disk under the worktrees': [/the disk of .* is full|No space left on device/, (project, mounts) => {
    const disk = mounts.smallDisk(worktreesOf(project));
    disk.fill();
    return disk.free;
  }],
  'a read-only folder for the worktrees': [/Read-only file system/, (project, mounts) => mounts.readOnly(worktreesOf(project))],
};
for (const [name, [cause, breakIt]] of Object.entries(breakages)) {
  testWithMounts(`${name} fails a task within its attempts, and a retry completes it`, async (project, mounts) => {
    const mend = breakIt(project, mounts);
    const task = taskOf(exits(1, project.run(simpleRun)), 'api');
    assert.match(task.reason, cause);
    assert.equal(task.attempts, 2);
    assert.ok(loggedErrors(project).length <= 3, loggedErrors(project).join('\n'));
    mend();
    assert.deepEqual(changedBy(project, exits(0, project.agentd(['retry', 'api', '--json']))), ['api/new.txt']);
  });
}

testWithMounts("a read-only repository refuses a new run, and leaves an agent's work in its worktree", async (project, mounts) => {
  const signals = new Signals(project);
  const { worktree } = await startHeldRun(project, signals, { max_attempts: 1 });
  const makeWritable = mounts.readOnly(project.path('.git'));
  failsWith(/the disk of .*\.git is read-only/, project.agentd(['run', project.runFile(simpleRun)]));
  signals.send('go');
  const { reason } = taskOf(exits(1, project.agentd(['wait', '--json'])), 'api');
  assert.match(reason, /the disk of .*objects is read-only/);
  assert.ok(reason.includes(worktree), reason);

  makeWritable();
  exits(0, project.agentd(['retry', 'api']));
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['failed', 'completed']);
  assert.equal(fs.readFileSync(path.join(worktree, 'api/work'), 'utf8'), '1\n');
  assert.equal(exits(0, project.run(simpleRun)).id, 'r2');
});

testWithMounts('a landing that fills the disk half way is taken back, with the uncommitted work that it was merged with', (project, mounts) => {
  const disk = mounts.smallDisk(project.path('api'));
  project.git('config', 'user.name', 'Owner');
  project.git('config', 'user.email', 'owner@localhost');
  project.write({ '.gitignore': 'filler\n', 'api/long.txt': 'start\n', 'api/short.txt': 'start\n' });
  project.commit('Add the API');
  const command = 'echo $AGENTD_RUN > api/a-$AGENTD_RUN.txt; seq 60000 >> api/long.txt; echo $AGENTD_RUN >> api/short.txt';
  for (const [base, ...flags] of [['HEAD'], ['HEAD', '--squash'], ['HEAD', '--no-commit'], ['working-tree']]) {
    const run = exits(0, project.run({ task: 'Grow', base, verify: 'true', tasks: [worker('api', command)] }));
    const checkout = () => [status(project), project.git('rev-parse', 'HEAD'), project.git('hash-object', 'api/long.txt', 'api/short.txt')];
    const before = checkout();
    disk.fill({ sparing: 40_000 });
    failsWith(/unable to write file api\/long\.txt/, project.agentd(['land', ...flags]));
    assert.deepEqual(checkout(), before);
    disk.free();
    exits(0, project.agentd(['land', ...flags]));
    assert.equal(project.git('hash-object', 'api/long.txt'), project.git('rev-parse', `${run.tree}:api/long.txt`));
  }
});

testWithMounts('a read-only folder in the checkout fails a landing, which works afterwards', (project, mounts) => {
  project.write({ 'web/old.txt': 'old\n' });
  project.commit('Add the site');
  const run = exits(0, project.run({ ...simpleRun, tasks: [worker('api'), worker('web')] }));
  const makeWritable = mounts.readOnly(project.path('web'));
  failsWith(/web\/new\.txt.*Read-only file system/, project.agentd(['land']));
  assert.equal(status(project), '');
  makeWritable();
  exits(0, project.agentd(['land']));
  assert.deepEqual([project.git('rev-parse', 'HEAD^{tree}'), status(project)], [run.tree, '']);
});
