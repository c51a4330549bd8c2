// The pool of worktrees: what is reused, and that nothing of an earlier use comes with it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { completion } from './support/coordination.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits, gitAsAgent, reporting, worker } from './support/runs.mjs';
import { inTurn, installing, killDaemon, settlesAt, unsnapshottable, worktreesOf } from './support/worktrees.mjs';

const go = (project, definition, ...flags) => project.run({ task: 'Pool', max_attempts: 1, ...definition }, ...flags);
const reader = (id, command, more) => ({ id, role: 'Explorer', command, ...more });
const folderOf = async (project, run, id) => (await attemptsOf(project, run, id)).at(-1).worktree;

/** All that a task can see of its worktree's home, less the times. */
const listing = `{ cd .. && find . -path ./git/index -prune -o -printf '%p %y %m %l\\n' | sort && find . -type f ! -name index | sort | xargs cksum;
  cd tree; git ls-files -v; git status --porcelain --ignored; git stash list; }`;

test('tasks and runs share one worktree, and setup runs again only for a new lockfile or command', async (t) => {
  const { project, setup, setups } = installing(t);
  const sees = (id, version) => worker(id, undefined, { verify: `grep -x ${version} node_modules/dep/index.js` });
  const first = exits(0, go(project, { setup, tasks: inTurn(sees('a', 'one'), sees('b', 'one'), sees('c', 'one')) }));
  exits(0, project.agentd(['stop', '--json']));
  const upgrade = { id: 'upgrade', command: 'echo two > package-lock.json', allowed_paths: ['package-lock.json'] };
  const second = exits(0, go(project, { setup, tasks: inTurn(sees('a', 'one'), upgrade, sees('b', 'two'), sees('c', 'two')) }));
  assert.equal(setups(), 2);
  assert.equal(await folderOf(project, second, 'c'), await folderOf(project, first, 'a'));
  assert.deepEqual(changedBy(project, second), ['a/new.txt', 'b/new.txt', 'c/new.txt', 'package-lock.json']);

  exits(0, go(project, { setup, tasks: [sees('a', 'one')] }));
  exits(0, go(project, { setup: `${setup} && true`, tasks: [sees('a', 'one')] }));
  assert.equal(setups(), 4);
  exits(0, go(project, { setup: [], tasks: [reader('a', 'test ! -e node_modules')] }));
  await settlesAt(project, 1);
});

test('setup runs again when a file that it read, or a folder that it listed, has changed', (t) => {
  const { project, counted, setups } = installing(t, { 'gen.sh': 'cat schema/* > built.log\n', 'schema/a': 'a\n' });
  const edit = (id, command, built) => ({ id, command: `[ "$(echo $(cat built.log))" = '${built}' ] && ${command}`, allowed_paths: ['**'] });
  const tasks = inTurn(
    edit('unrelated', 'echo more >> src/kept.txt && echo new > src/new.txt', 'a'),
    edit('changes', 'echo b > schema/a', 'a'),
    edit('adds', 'echo c > schema/c', 'b'),
    edit('removes', 'rm schema/a', 'b c'),
    edit('looks', 'true', 'c'),
  );
  exits(0, go(project, { setup: `${counted} && sh gen.sh`, tasks }));
  assert.equal(setups(), 4);
});

test("the run's checks never rest on what setup made for another tree", (t) => {
  const { project } = installing(t, { 'gen.sh': '[ ! -f conf/extra ] || touch extra.log\n' });
  const settings = { setup: 'sh gen.sh', verify: 'test ! -e extra.log' };
  exits(0, go(project, { ...settings, tasks: [worker('a')] }));
  const run = exits(1, go(project, { ...settings, tasks: [worker('conf', 'mkdir conf; touch conf/extra')] }));
  assert.equal(run.gates.verify_complete.status, 'failed');
});

test('setup that asks git for the files runs again when one is added', (t) => {
  const { project } = installing(t);
  exits(0, go(project, { setup: 'git ls-files > files.log', tasks: inTurn(worker('a'), reader('b', 'grep a/new.txt files.log')) }));
});

test("setup runs on a lockfile that a retry carries, or that the owner's edit changes", async (t) => {
  const { project, setup } = installing(t);
  const command = '[ "$AGENTD_ATTEMPT" = 2 ] || { echo two > package-lock.json; exit 1; }';
  const verify = 'cmp package-lock.json node_modules/dep/index.js';
  const run = exits(0, go(project, { setup, max_attempts: 2, tasks: [{ id: 'a', command, verify, allowed_paths: ['package-lock.json'] }] }));
  assert.deepEqual(changedBy(project, run), ['package-lock.json']);
  const patch = '--- a/package-lock.json\n+++ b/package-lock.json\n@@ -1 +1 @@\n-two\n+three\n';
  await project.api('POST', '/runs/r1/tasks/a/edit', { patch });
  exits(0, project.agentd(['wait', '--json']));
  assert.equal(project.git('show', `${run.branch}:package-lock.json`), 'three');
});

const harmless = {
  'new files': 'echo x > stray.txt; echo x > stray.log; mkdir -p empty node_modules/.cache; echo x > node_modules/dep/extra.js; mkfifo pipe.log',
  'its own git state': `echo x >> src/kept.txt; ${gitAsAgent} stash; git config alias.x y; mkdir ../git/hooks; echo x > ../git/hooks/pre-commit;
    git update-index --assume-unchanged src/kept.txt; echo '*' > ../git/info/exclude; git tag planted; echo 'gitdir: /' > .git`,
  'a result file and files beside it': `${reporting({ status: 'failed', summary: 'stale' })}; mkdir ../beside; ln -s /dev/null ../link`,
  'an edit with the old size and time': 'cp -p src/kept.txt was.log; echo evil > src/kept.txt; touch -r was.log src/kept.txt',
  'modes that git does not track': 'chmod 400 src/kept.txt; mkdir locked.log; touch locked.log/x; chmod 500 locked.log src',
  'a link in place of a folder': 'mv src moved.log; ln -s moved.log src',
  'a nested repository': 'git init -q src; git init -q node_modules/dep',
};
const harmful = {
  'an edited dependency with the old size and time': 'cd node_modules/dep; cp -p index.js ../../was.log; echo bad > index.js; touch -r ../../was.log index.js',
  'a removed dependency': 'rm node_modules/dep/index.js',
  'swapped folders': 'mv node_modules/dep old.log; mkdir node_modules/dep; echo bad > node_modules/dep/index.js',
  'an edited copy of a secret': 'echo KEY=other > .env',
};
for (const [cases, expectedSetups] of [[harmless, 1], [harmful, 2]]) {
  for (const [what, damage] of Object.entries(cases)) {
    test(`a reused worktree is as a fresh one after ${what}`, async (t) => {
      const { project, signals, setup, setups } = installing(t);
      project.write({ '.env': 'KEY=secret\n' });
      // The user's branches, of which each run adds one, are listed in packed-refs.
      const look = (name) => `${listing} | grep -v packed-refs > ${signals.path(name)}`;
      const settings = { setup, copy: ['.env'] };
      const first = go(project, { ...settings, tasks: [reader('a', `${look('fresh')}; (${damage}); ${look('damaged')}; true`)] }).json;
      const second = exits(0, go(project, { ...settings, tasks: [reader('a', look('reused'))] }));
      assert.notEqual(signals.read('damaged'), signals.read('fresh'));
      assert.equal(signals.read('reused'), signals.read('fresh'));
      assert.equal(await folderOf(project, second, 'a'), await folderOf(project, first, 'a'));
      assert.equal(setups(), expectedSetups);
      assert.deepEqual((await attemptsOf(project, second, 'a'))[0].audit.changes, []);
    });
  }
}

test('the audit of a reused worktree still sees a violation', async (t) => {
  const { project, setup } = installing(t);
  const sly = 'cp -p src/kept.txt was.log; echo evil > src/kept.txt; touch -r was.log src/kept.txt; echo KEY=1 > .env';
  const run = exits(1, go(project, { setup, tasks: inTurn(worker('a'), worker('b', sly)) }));
  const [attempt] = await attemptsOf(project, run, 'b');
  assert.equal(attempt.worktree, await folderOf(project, run, 'a'));
  assert.deepEqual(attempt.audit.violations.map((item) => item.path), ['src/kept.txt', '.env']);
});

test('a copied secret is renewed when it changes, and is gone for a run that does not copy it', (t) => {
  const { project } = installing(t);
  for (const key of ['KEY=1', 'KEY=2']) {
    project.write({ '.env': `${key}\n` });
    exits(0, go(project, { setup: [], copy: ['.env'], tasks: [reader('a', `grep -x ${key} .env`)] }));
  }
  exits(0, go(project, { setup: [], tasks: [reader('a', 'test ! -e .env')] }));
});

test('a hard-linked dependency may gain a name elsewhere, but not change', (t) => {
  const { project, counted, setups } = installing(t);
  const setup = `${counted} && mkdir node_modules && echo good > node_modules/a && ln node_modules/a node_modules/b`;
  const tasks = inTurn(reader('links', 'ln node_modules/a c.log'), reader('edits', 'echo evil > node_modules/b'), reader('looks', 'grep good node_modules/a'));
  exits(0, go(project, { setup, tasks }));
  assert.equal(setups(), 2);
});

test('setup that edits a tracked file runs every time, and new attributes apply to old files', (t) => {
  const { project, counted, setups } = installing(t);
  const attributes = { id: 'crlf', command: "echo 'src/* eol=crlf' > .gitattributes", allowed_paths: ['.gitattributes'] };
  const once = (id) => reader(id, '[ "$(grep -c patched package-lock.json)" = 1 ]');
  const tasks = inTurn(once('a'), once('b'), attributes, reader('c', '[ "$(wc -c < src/kept.txt)" = 6 ]'));
  exits(0, go(project, { setup: `${counted} && echo patched >> package-lock.json`, tasks }));
  assert.equal(setups(), 4);
});

test("the run's checks have a worktree of their own, which no agent ever gets", async (t) => {
  const { project, signals, setup, setups } = installing(t);
  const verify = `pwd >> ${signals.path('checked')} && test ! -e report.log && touch report.log`;
  const together = (id, other) => worker(id, `pwd >> ${signals.path('worked')}; ${signals.sending(id)}; ${signals.awaiting(other)}`);
  exits(0, go(project, { setup, verify, tasks: [worker('first')] }));
  exits(0, go(project, { setup, verify, tasks: [together('a', 'b'), together('b', 'a')] }));
  const [checked, again] = signals.read('checked').split('\n');
  assert.equal(again, checked);
  assert.equal(new Set([checked, ...signals.read('worked').split('\n')]).size, 3);
  assert.equal(setups(), 4); // Once for each agent's worktree, and once for each tree that was checked.
});

test("after 50 merged tasks only the pool's worktrees remain", async (t) => {
  const { project, setup, setups } = installing(t);
  project.configure({ pool_size: 2 });
  const tasks = Array.from({ length: 50 }, (_, n) => worker(`t${n}`));
  const run = exits(0, go(project, { setup, verify: 'test -f t49/new.txt', max_parallel: 4, tasks }));
  assert.equal(changedBy(project, run).length, 50);
  await settlesAt(project, 3);
  assert.ok(setups() < 15, `setup ran ${setups()} times`);
});

test('with pool_size 0 every worktree is new and none remains', async (t) => {
  const { project, setup, setups } = installing(t);
  project.configure({ pool_size: 0 });
  exits(0, go(project, { setup, verify: 'true', tasks: inTurn(worker('a'), worker('b')) }));
  assert.equal(setups(), 3);
  await settlesAt(project, 0);
});

test('a worktree whose setup failed, or whose notes are damaged, is not trusted', async (t) => {
  const { project, signals, setup, setups } = installing(t);
  const flaky = `${setup} && test -e ${signals.path('mended')}`;
  exits(1, go(project, { setup: flaky, tasks: [worker('a')] }));
  await settlesAt(project, 0);
  signals.send('mended');
  const run = exits(0, go(project, { setup: flaky, tasks: [reader('a', 'touch stray.log')] }));
  fs.truncateSync((await folderOf(project, run, 'a')).replace(/\/tree$/, '.notes/inventory'), 200);
  exits(0, go(project, { setup: flaky, tasks: [reader('a', 'test ! -e stray.log')] }));
  assert.equal(setups(), 3);
});

test('a worktree with the only copy of some work is neither reused nor removed', async (t) => {
  const project = new Project(t);
  project.configure({ pool_size: 1 });
  const failed = exits(1, go(project, { tasks: [unsnapshottable(project, 'a')] }));
  const [{ worktree, reason }] = await attemptsOf(project, failed, 'a');
  assert.ok(reason.includes(`its files stay in ${worktree}`), reason);
  await killDaemon(project);
  const next = exits(0, go(project, { tasks: inTurn(worker('b'), worker('c')) }));
  assert.notEqual(await folderOf(project, next, 'b'), worktree);
  await settlesAt(project, 2);
  assert.equal(project.read(`${worktree}/a/work.bad`), 'precious\n');
  exits(0, project.agentd(['delete', failed.id, '--force']));
  await settlesAt(project, 1);
});

test("an attached task's worktree has its predictable path and never joins the pool", async (t) => {
  const project = new Project(t);
  exits(3, go(project, { agent: 'none', tasks: inTurn(worker('first'), { id: 'api', allowed_paths: ['api/**'] }) }));
  const { folder, lease } = (await project.api('POST', '/runs/r1/tasks/api/claim', {})).body;
  assert.match(folder, /\/r1\/tasks\/api-1\/tree$/);
  project.write({ [`${folder}/api/a.txt`]: 'x' });
  await project.api('POST', '/runs/r1/tasks/api/result', { result: completion('api'), lease });
  exits(0, project.agentd(['wait', '--json']));
  await settlesAt(project, 1);
  assert.match(worktreesOf(project)[0], /\/pool\//);
});

test('a crash during setup leaves nothing half made in the pool', async (t) => {
  const { project, signals, setup } = installing(t);
  const slow = `test ! -e half.log && touch half.log && ${signals.sending('up')} && ${signals.awaiting('go')} && ${setup}`;
  exits(0, go(project, { setup: slow, tasks: [worker('a', undefined, { verify: 'test -f node_modules/dep/index.js' })] }, '--detach'));
  await signals.received('up');
  await killDaemon(project);
  signals.send('go');
  exits(0, project.agentd(['wait', '--json']));
  await settlesAt(project, 1);
});

test("after a crash the retry has the agent's files, and none that its checks wrote", async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const firstTime = (command) => `[ "$AGENTD_ATTEMPT" != 1 ] || { ${command}; }`;
  const verify = firstTime(`echo x > b/coverage.txt; ${signals.sending('b')}; ${signals.awaiting('never')}`);
  const tasks = [
    worker('a', firstTime(`mkdir a; echo half > a/half.txt; ${signals.sending('a')}; ${signals.awaiting('never')}`)),
    worker('b', firstTime('mkdir b; echo done > b/done.txt'), { verify }),
  ];
  exits(0, go(project, { tasks }, '--detach'));
  await Promise.all([signals.received('a'), signals.received('b')]);
  await killDaemon(project);
  assert.deepEqual(changedBy(project, exits(0, project.agentd(['wait', '--json']))), ['a/half.txt', 'b/done.txt']);
});

test('a claim goes on from unapplied work, also after an attempt whose setup failed', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const card = { id: 'api', allowed_paths: ['api/**'], verify: 'test -f api/second.txt' };
  exits(3, go(project, { workspace: 'checkout', agent: 'none', max_attempts: 5, setup: `test ! -e ${signals.path('broken')}`, tasks: [card] }));
  const post = async (route, body = {}) => (await project.api('POST', `/runs/r1/tasks/api/${route}`, body)).body;
  const ended = (count) => until(async () => (await attemptsOf(project, { id: 'r1' }, 'api'))[count - 1]?.ended_at);
  const { folder, lease } = await post('claim', { worktree: true });
  project.write({ [`${folder}/api/first.txt`]: 'x' });
  await post('result', { result: completion('api'), lease });
  await ended(1);
  signals.send('broken');
  await post('claim');
  await ended(2);
  fs.rmSync(signals.path('broken'));
  assert.equal((await post('result', { result: completion('api') })).code, 'claim_needed');
  const again = await post('claim');
  assert.notEqual(again.folder, project.root);
  assert.equal(project.read(`${again.folder}/api/first.txt`), 'x');
});

test('a daemon that is killed again and again never hands out a dirty worktree', async (t) => {
  const { project, setup } = installing(t);
  const dirty = (n) => `test ! -e stray.log && grep -x one node_modules/dep/index.js && touch stray.log ${n % 3 ? '' : '&& echo bad > node_modules/dep/index.js'}`;
  const ids = Array.from({ length: 10 }, (_, n) => `t${n}`);
  const tasks = ids.map((id, n) => worker(id, `${dirty(n)} && mkdir -p ${id} && echo x > ${id}/new.txt`));
  exits(0, go(project, { setup, verify: dirty(0), max_parallel: 2, tasks }, '--detach'));
  const running = async () => (await project.api('GET', '/runs/r1')).body.status === 'running';
  const seq = async () => (await project.api('GET', '/status')).body.last_seq;
  for (let events = 1; await running(); events += 1) {
    const from = await seq();
    await until(async () => (await seq()) >= from + events || !(await running()));
    await killDaemon(project);
  }
  assert.deepEqual(changedBy(project, exits(0, project.agentd(['wait', '--json']))), ids.map((id) => `${id}/new.txt`));
  exits(0, project.agentd(['gc']));
  await settlesAt(project, 0);
});
