// Worktrees and the state folder, removed while a daemon uses them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { killDaemon } from './support/crashes.mjs';
import { failsWith, integrityOf, loggedErrors, startHeldRun } from './support/faults.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, changedBy, exits, isAlive, worker } from './support/runs.mjs';
import { daemonPid, historyOf } from './support/supervision.mjs';

const simpleRun = { task: 'Simple', verify: 'true', tasks: [worker('api')] };
const remove = (folder) => fs.rmSync(folder, { recursive: true });
const removeWorktrees = (project) => remove(path.join(project.home, '.local/state/agentd'));

const removals = {
  'its worktree': (project, worktree) => remove(worktree),
  'all worktrees': removeWorktrees,
  'all worktrees after a crash': async (project) => {
    await killDaemon(project);
    removeWorktrees(project);
  },
};
for (const [name, removeIt] of Object.entries(removals)) {
  test(`an attempt that loses ${name} merges no deletion, and the next starts afresh`, async (t) => {
    const project = new Project(t, { files: { 'api/old.txt': 'old\n' } }); // All of it is in the Worker's scope.
    const signals = new Signals(project);
    const { worktree } = await startHeldRun(project, signals);
    await removeIt(project, worktree);
    signals.send('go');
    const run = exits(0, project.agentd(['wait', '--json']));
    assert.deepEqual(changedBy(project, run), ['api/work']);
    assert.equal(project.git('show', `${run.branch}:api/work`), '2');
    assert.match((await historyOf(project, 'api', 'reason'))[0], /its worktree is gone/);
    assert.deepEqual(loggedErrors(project), []);
  });
}

test('idle worktrees can be removed, whole or in part', async (t) => {
  const project = new Project(t);
  exits(0, project.run(simpleRun));
  remove((await historyOf(project, 'api', 'worktree'))[0]);
  assert.equal(exits(0, project.run(simpleRun)).tasks[0].attempts, 1);
  exits(0, project.agentd(['stop']));
  removeWorktrees(project);
  assert.equal(exits(0, project.run(simpleRun)).tasks[0].attempts, 1);
  exits(0, project.agentd(['land', 'r1']));
});

const losses = {
  removed: (project) => remove(project.path('.codex-multi-agent')),
  'moved away': (project) => fs.renameSync(project.path('.codex-multi-agent'), project.path('../trash')),
};
for (const [name, lose] of Object.entries(losses)) {
  test(`when the state folder is ${name}, the daemon and its agent end, and their work stays`, async (t) => {
    const project = new Project(t);
    const signals = new Signals(project);
    const first = exits(0, project.run(simpleRun));
    const { worktree } = await startHeldRun(project, signals);
    const pid = daemonPid(project);
    t.after(() => isAlive(pid) && process.kill(pid));
    const agent = await signals.received('up');
    lose(project);
    await until(() => !isAlive(pid) && !isAlive(agent), 'the daemon and its agent to end');
    assert.equal(project.git('status', '--porcelain'), '');

    assert.equal(exits(0, project.run(simpleRun)).id, 'r3');
    exits(0, project.agentd(['gc']));
    assert.equal(fs.readFileSync(path.join(worktree, 'api/work'), 'utf8'), '1\n');
    assert.equal(project.git('rev-parse', first.branch), first.tip);
  });
}

for (const file of ['daemon.lock', 'daemon.json', 'token']) {
  test(`when ${file} is removed, one new daemon takes the run over`, async (t) => {
    const project = new Project(t);
    const signals = new Signals(project);
    const { run } = await startHeldRun(project, signals, { max_attempts: 1 });
    const pid = daemonPid(project);
    t.after(() => isAlive(pid) && process.kill(pid));
    fs.rmSync(project.path(`.codex-multi-agent/${file}`));
    // Without its lock, the next command starts a daemon at once, which must wait for this one.
    if (file !== 'daemon.lock') await until(() => !isAlive(pid), 'the daemon to leave');
    project.connect();
    signals.send('go');
    exits(0, project.agentd(['wait']));
    assert.deepEqual(await historyOf(project, 'api', 'status'), ['interrupted', 'completed']);
    assert.equal(project.git('show', `${run.branch}:api/work`), '1\n2');
    assert.match(project.read('.codex-multi-agent/daemon.log'), /leaving: .* was removed\n[^]*serves/);
    assert.equal(integrityOf(project), 'ok');
  });
}

test('a run whose folder is removed cannot land, and says where its result is', (t) => {
  const project = new Project(t);
  const run = exits(0, project.run(simpleRun));
  remove(project.path('.codex-multi-agent/runs'));
  failsWith(/runs\/r1\/git is gone.*git merge agentd\/r1/, project.agentd(['land']));
  project.git('merge', '--quiet', run.branch);
  exits(0, project.agentd(['delete', 'r1', '--force']));
  exits(0, project.run({ ...simpleRun, tasks: [worker('web')] }));
});
