// Verdicts and prepared files that must not outlive the files that they were for.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { Signals, byTask, changedBy, exits, worker } from './support/runs.mjs';

const anywhere = (command) => ({ id: 'all', command, allowed_paths: ['**/*'] });
const attached = { workspace: 'checkout', agent: 'none' };

test("a Verifier's failure lapses when rework changes the tree", (t) => {
  const project = new Project(t);
  const check = '! grep -q 1 api/n';
  const tasks = [
    worker('api', 'mkdir -p api; echo $AGENTD_ATTEMPT > api/n'),
    { id: 'v', role: 'Verifier', command: check, dependencies: ['api'], max_attempts: 1 },
  ];
  assert.deepEqual(byTask(exits(0, project.run({ task: 'Rework', verify: check, tasks })), 'attempts'), { api: 2, v: 2 });
});

test('copied and installed files stay out when an agent stops ignoring them', (t) => {
  const project = new Project(t, { files: { '.gitignore': 'local.json\ndeps/\n' } });
  project.write({ 'local.json': 'a password' });
  const tasks = [anywhere('echo dist > .gitignore')];
  const run = exits(0, project.run({ task: 'Unhide', copy: 'local.json', setup: 'mkdir deps; echo x > deps/x', tasks }));
  assert.deepEqual(changedBy(project, run), ['.gitignore']);
});

test('a new file in a folder that setup made is delivered, and a cache among dependencies is not', (t) => {
  const project = new Project(t);
  const setup = 'mkdir gen node_modules; echo x > gen/stamp; echo x > node_modules/x';
  const run = exits(0, project.run({ task: 'Add', setup, tasks: [anywhere('echo a > gen/README; echo c > node_modules/cache')] }));
  assert.deepEqual(changedBy(project, run), ['gen/README']);
});

test('checks during which a file changed count for no tree', async (t) => {
  const project = new Project(t, { files: { a: 'bad\n' } });
  const signals = new Signals(project);
  const verify = `${signals.sending('up')}; ${signals.awaiting('go')}; grep -q good a`;
  exits(3, project.run({ task: 'Flip', ...attached, verify, tasks: [{ id: 'a', allowed_paths: 'a' }] }));
  await project.api('POST', '/runs/r1/checks');
  await signals.received('up');
  project.write({ a: 'good\n' });
  signals.send('go');
  project.agentd(['wait']);
  project.write({ a: 'bad\n' });
  assert.equal(exits(0, project.agentd(['status', '--json'])).gates.verify_complete.status, 'pending');
});

test('an ignored file that a card blocks is watched in a checkout run', (t) => {
  const project = new Project(t, { files: { '.gitignore': 'local.json\n' } });
  project.write({ 'local.json': 'one' });
  exits(3, project.run({ task: 'Watch', ...attached, tasks: [{ id: 'a', allowed_paths: '**/*', blocked_paths: 'local.json' }] }));
  exits(0, project.agentd(['audit']));
  project.write({ 'local.json': 'other' });
  assert.deepEqual(exits(1, project.agentd(['audit', '--json'])).violations.map((item) => item.path), ['local.json']);
});

test('a merge with a moved target needs --unverified if only a Verifier checked the run', (t) => {
  const project = new Project(t);
  const verifier = { id: 'v', role: 'Verifier', command: 'test ! -e c', dependencies: ['api'] };
  exits(0, project.run({ task: 'Add', tasks: [worker('api'), verifier] }));
  project.write({ c: '' });
  const moved = project.commit('Add c');
  assert.equal(exits(1, project.agentd(['land', '--json'])).error.code, 'not_verified');
  assert.equal(project.git('rev-parse', 'main'), moved);
  exits(0, project.agentd(['land', '--unverified']));
});

test('a branch that is being rebased is not landed on', (t) => {
  const project = new Project(t);
  const before = project.commit('Second');
  exits(0, project.run({ task: 'Add', verify: 'true', tasks: [worker('api')] }));
  spawnSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@localhost', 'rebase', '--exec', 'false', 'HEAD~'], { cwd: project.root, env: project.env });
  assert.equal(exits(1, project.agentd(['land', '--json'])).error.code, 'checkout_busy');
  assert.equal(project.git('rev-parse', 'main'), before);
});

test('a sparse partial clone gives agents every file', (t) => {
  const origin = new Project(t, { files: { top: 't\n', 'deep/file': 'd\n' } });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const project = new Project(t, { commit: false });
  fs.rmSync(project.root, { recursive: true });
  origin.git('clone', '--quiet', '--filter=blob:none', '--sparse', `file://${origin.root}`, project.root);
  assert.ok(!fs.existsSync(path.join(project.root, 'deep')));
  assert.deepEqual(changedBy(project, exits(0, project.run({ task: 'Copy', tasks: [worker('api', 'cp -r deep api')] }))), ['api/file']);
});
