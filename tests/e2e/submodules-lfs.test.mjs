// Submodules and Git LFS files come through fresh and reused worktrees as they were.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits, gitAsAgent, worker } from './support/runs.mjs';
import { inTurn } from './support/worktrees.mjs';

const pointer = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:/;

function withSubmodule(t, project = new Project(t)) {
  const library = new Project(t, { files: { 'lib.txt': 'library\n' } });
  const origin = new Signals(project).path('library'); // The sandbox hides the temp folder, but not this.
  project.git('clone', '--quiet', library.root, origin);
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', origin, 'vendor/lib');
  project.commit('Add a submodule');
  return project;
}

function withLfs(t) {
  const project = new Project(t, { files: { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' } });
  project.git('lfs', 'install');
  project.write({ 'assets/big.bin': 'large content\n' });
  project.commit('Add a large file');
  assert.match(project.git('show', 'HEAD:assets/big.bin'), pointer);
  return project;
}

test("a submodule's pointer stays, and what was written in its folder does not", async (t) => {
  const project = withSubmodule(t);
  const tasks = inTurn(worker('a', 'mkdir a; echo x > a/x; echo x > vendor/lib/stray'), worker('b', '[ -d vendor/lib ] && [ -z "$(ls -A vendor/lib)" ]'));
  const run = exits(0, project.run({ task: 'Leave it', max_attempts: 1, tasks }));
  assert.deepEqual(changedBy(project, run), ['a/x']);
  assert.equal((await attemptsOf(project, run, 'a'))[0].audit.warnings[0].path, 'vendor/lib/');
  exits(0, project.agentd(['land', '--unverified']));
  assert.equal(project.read('vendor/lib/lib.txt'), 'library\n');
  assert.equal(project.git('status', '--porcelain'), '');
});

test('a reused worktree notices a submodule that was added since its last use', async (t) => {
  const project = new Project(t);
  const before = exits(0, project.run({ task: 'Before', tasks: [worker('a')] }));
  withSubmodule(t, project);
  const run = exits(0, project.run({ task: 'After', tasks: [worker('a', 'mkdir a; echo x > a/x; echo x > vendor/lib/stray')] }));
  const [attempt] = await attemptsOf(project, run, 'a');
  assert.equal(attempt.worktree, (await attemptsOf(project, before, 'a'))[0].worktree);
  assert.equal(attempt.audit.warnings[0].path, 'vendor/lib/');
});

test('a submodule that setup checks out works in a reused worktree too', (t) => {
  const project = withSubmodule(t);
  const setup = 'git -c protocol.file.allow=always submodule update --init';
  const uses = (id) => worker(id, undefined, { verify: 'grep library vendor/lib/lib.txt && git -C vendor/lib log' });
  const run = exits(0, project.run({ task: 'Use it', setup, max_attempts: 1, tasks: inTurn(uses('a'), uses('b')) }));
  assert.deepEqual(changedBy(project, run), ['a/new.txt', 'b/new.txt']);
});

test('agents see the content of LFS files, and commits hold pointers', (t) => {
  const project = withLfs(t);
  const tasks = inTurn(
    worker('a', `grep large assets/big.bin && touch assets/big.bin && mkdir a && echo fresh > a/new.bin && git add -A && ${gitAsAgent} commit -m work`),
    worker('b', 'grep large assets/big.bin && grep fresh a/new.bin && [ -z "$(git status --porcelain)" ] && rm assets/big.bin && git checkout assets && grep large assets/big.bin'),
  );
  const run = exits(0, project.run({ task: 'Large', max_attempts: 1, verify: 'grep fresh a/new.bin', tasks }));
  assert.deepEqual(changedBy(project, run), ['a/new.bin']);
  assert.match(project.git('show', `${run.branch}:a/new.bin`), pointer);
  exits(0, project.agentd(['land']));
  assert.equal(project.read('a/new.bin'), 'fresh\n');
  project.git('lfs', 'fsck');
});

test('an LFS file that was never fetched stays a pointer, and one committed without LFS is not blamed on the agent', (t) => {
  const project = withLfs(t);
  project.write({ 'assets/raw.bin': 'committed as it is\n' });
  project.git('update-index', '--add', '--cacheinfo', `100644,${project.git('hash-object', '-w', '--no-filters', 'assets/raw.bin')},assets/raw.bin`);
  project.git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--quiet', '-m', 'Add a file without LFS');
  project.write({ 'assets/big.bin': `${project.git('show', 'HEAD:assets/big.bin')}\n` });
  fs.rmSync(project.path('.git/lfs/objects'), { recursive: true });
  const sees = (id) => worker(id, undefined, { verify: 'grep "^oid sha256:" assets/big.bin' });
  const run = exits(0, project.run({ task: 'Absent', max_attempts: 1, tasks: inTurn(sees('a'), sees('b')) }));
  assert.deepEqual(changedBy(project, run), ['a/new.txt', 'b/new.txt']);
});
