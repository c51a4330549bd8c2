// One daemon per repository: it starts on demand, and neither its end nor who started it costs anything.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import { once } from 'node:events';
import test from 'node:test';
import { Project, until } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits, isAlive, worker } from './support/runs.mjs';

const announced = (project) => JSON.parse(project.read('.codex-multi-agent/daemon.json'));
const simpleRun = { task: 'Simple', verify: ['true'], tasks: [worker('api')] };

test('the daemon starts on demand, once, and stops', async (t) => {
  const project = new Project(t);
  assert.equal(exits(0, project.agentd(['stop', '--json'])).stopped, false);
  assert.equal(fs.existsSync(project.path('.codex-multi-agent')), false);

  const racing = await Promise.all(Array.from({ length: 4 }, () => project.start(['url']).done));
  const { pid, url } = announced(project);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
  assert.deepEqual(racing.map((result) => result.stdout.trim()), Array(4).fill(url));
  assert.equal((await project.api('GET', '/status')).body.pid, pid);
  assert.equal(fs.statSync(project.path('.codex-multi-agent')).mode & 0o777, 0o700);
  assert.equal(project.git('status', '--porcelain'), '');

  const second = project.start(['serve']);
  await until(() => second.output.stdout.includes(url), 'the link');
  assert.equal(exits(0, project.agentd(['stop', '--json'])).stopped, true);
  exits(0, await second.done);
  await until(() => !isAlive(pid), 'the daemon to end');
});

test('the token, the port and the runs survive a restart', (t) => {
  const project = new Project(t);
  exits(0, project.agentd(['serve', '--detach', '--port', '0']));
  const before = [project.connect(), exits(0, project.run(simpleRun))];
  exits(0, project.agentd(['stop']));
  assert.deepEqual([project.connect(), exits(0, project.agentd(['status', '--json']))], before);
});

test('a port that is taken is refused if it was asked for, and avoided otherwise', async (t) => {
  const project = new Project(t);
  const { port } = new URL(exits(0, project.agentd(['serve', '--detach', '--port', '0', '--json'])).url);
  exits(0, project.agentd(['stop']));
  const squatter = net.createServer().listen(port, '127.0.0.1');
  t.after(() => squatter.close());
  await once(squatter, 'listening');
  const refused = project.agentd(['serve', '--port', port]);
  assert.notEqual(refused.status, 0);
  assert.match(refused.stderr, new RegExp(port));
  assert.notEqual(new URL(project.connect().url).port, port);
});

test("a daemon started with no environment runs with the caller's tools, and stores only the PATH", async (t) => {
  const project = new Project(t);
  exits(0, project.agentd(['url'], { env: {} }));
  project.write({ '../tools/own-tool': '#!/bin/sh\necho "${SETTING-unset}"\n' });
  fs.chmodSync(project.path('../tools/own-tool'), 0o755);
  const env = { ...project.env, PATH: `${project.path('../tools')}:${project.env.PATH}`, SETTING: 'sesame-value' };
  const definition = { task: 'Tools', verify: ['own-tool > /dev/null'], tasks: [worker('api', 'mkdir -p api; own-tool | wc -c > api/length')] };
  const lengthSeen = (run) => Number(project.git('show', `${run.branch}:api/length`)) - 1;

  assert.equal(lengthSeen(exits(0, project.agentd(['run', project.runFile(definition), '--json'], { env }))), 'sesame-value'.length);
  assert.equal(lengthSeen(exits(0, project.agentd(['retry', 'r1/api', '--json'], { env: { ...env, SETTING: 'new' } }))), 'new'.length);

  exits(0, project.agentd(['stop']));
  for (const name of fs.readdirSync(project.path('.codex-multi-agent'), { recursive: true })) {
    const file = project.path(`.codex-multi-agent/${name}`);
    assert.ok(!fs.statSync(file).isFile() || !fs.readFileSync(file).includes('sesame-value'), name);
  }
  project.connect();
  const { id } = (await project.api('POST', '/runs', definition)).body;
  assert.equal(lengthSeen(exits(0, project.agentd(['wait', id, '--json']))), 'unset'.length);
});

test('two repositories with one name and one HOME run at once without mixing', async (t) => {
  const projects = [new Project(t, { files: { name: 'first' } }), new Project(t, { files: { name: 'second' } })];
  projects[1].env = projects[0].env;
  const signals = new Signals(projects[0]);
  const meet = `touch ${signals.folder}/$(cat name); ${signals.awaiting('first')}; ${signals.awaiting('second')}; mkdir api; cp name api`;
  const results = await Promise.all(projects.map((project) => project.start(['run', project.runFile({ task: 'Meet', tasks: [worker('api', meet)] })]).done));
  results.forEach((result) => exits(0, result));
  assert.deepEqual(projects.map((project) => project.git('show', 'agentd/r1:api/name')), ['first', 'second']);
  assert.equal((await projects[0].api('GET', '/runs', undefined, { authorization: `Bearer ${projects[1].connect().token}` })).status, 401);
});

test('subfolders and linked worktrees find the same daemon', (t) => {
  const project = new Project(t, { files: { 'deep/down/a': 'a\n' } });
  project.git('worktree', 'add', '--quiet', '-b', 'topic', '../linked');
  const linked = { cwd: project.path('../linked/deep') };
  exits(0, project.agentd(['run', project.runFile(simpleRun)], linked));
  const { url } = announced(project);
  assert.equal(project.agentd(['url'], { cwd: project.path('deep/down') }).stdout.trim(), url);
  assert.equal(project.agentd(['-C', linked.cwd, 'url'], { cwd: project.home }).stdout.trim(), url);
  assert.equal(fs.existsSync(project.path('../linked/.codex-multi-agent')), false);

  exits(0, project.agentd(['land']));
  assert.deepEqual([fs.existsSync(project.path('../linked/api/new.txt')), fs.existsSync(project.path('api'))], [true, false]);
});

const undoMigration = {
  5: `DROP TABLE searches; DROP TABLE evidence; DROP TABLE evals; DROP TABLE pull_requests;
      UPDATE runs SET record = json_remove(record, '$.research', '$.replay', '$.eval');`,
  4: `DROP TABLE studios; DROP TABLE schedules; DROP TABLE firings; DROP TABLE turns; DROP INDEX runs_by_parent; DROP INDEX runs_by_studio;
      UPDATE runs SET record = json_remove(record, '$.request', '$.studio', '$.parent', '$.quote', '$.attachments', '$.schedule', '$.queued_behind',
        '$.branch_dropped', '$.settings.concurrency_key', '$.settings.overlap');
      UPDATE tasks SET record = json_remove(record, '$.reviews', '$.returns'), card = json_remove(card, '$.member', '$.reviews');
      UPDATE attempts SET record = json_remove(record, '$.model', '$.decision', '$.refusal');`,
  3: `DROP TABLE messages; DROP INDEX model_calls_by_time; DROP INDEX runs_by_kind; ALTER TABLE runs DROP COLUMN kind;
      UPDATE runs SET record = json_remove(record, '$.kind', '$.settings.model');`,
  2: 'DROP TABLE steering;',
};
for (const version of [1, 2, 3, 4]) {
  test(`a store of version ${version} opens whole, and its run can be retried and landed`, (t) => {
    const project = new Project(t);
    const before = exits(0, project.run(simpleRun));
    exits(0, project.agentd(['stop']));
    const undo = [5, 4, 3, 2].filter((step) => step > version).map((step) => undoMigration[step]).join('');
    execFileSync('sqlite3', [project.path('.codex-multi-agent/agentd.db'), `${undo} PRAGMA user_version = ${version}`]);

    assert.deepEqual(exits(0, project.agentd(['status', '--json'])), before);
    exits(0, project.agentd(['retry', 'api']));
    exits(0, project.agentd(['land']));
  });
}

test('a store that this release cannot use is refused untouched', async (t) => {
  const project = new Project(t);
  exits(0, project.run(simpleRun));
  exits(0, project.agentd(['stop']));
  const file = project.path('.codex-multi-agent/agentd.db');
  const newer = fs.readFileSync(file);
  newer.writeUInt32BE(9999, 60); // SQLite's user_version.
  for (const [bytes, message] of [[newer, /newer agentd/], [Buffer.alloc(8192, 'x'), /agentd\.db/]]) {
    fs.writeFileSync(file, bytes);
    const result = project.agentd(['status']);
    assert.notEqual(result.status, 0);
    assert.match(result.stderr, message);
    assert.ok(bytes.equals(fs.readFileSync(file)));
  }
});

const endings = {
  stop: (project) => exits(0, project.agentd(['stop'])),
  SIGTERM: (project) => process.kill(announced(project).pid, 'SIGTERM'),
  SIGKILL: (project) => process.kill(announced(project).pid, 'SIGKILL'),
};
for (const [name, end] of Object.entries(endings)) {
  test(`after ${name}, an attempt and the run's checks resume, with files kept and no attempt used up`, async (t) => {
    const project = new Project(t);
    const signals = new Signals(project);
    const holdOnce = (step) => `test -e ${signals.path(step)} || { ${signals.sending(step)}; ${signals.awaiting('never')}; }`;
    const command = `mkdir -p api; echo $AGENTD_ATTEMPT >> api/log; ${holdOnce('agent')}`;
    exits(0, project.run({ task: 'Resume', max_attempts: 1, verify: [holdOnce('check')], tasks: [worker('api', command)] }, '--detach'));
    for (const step of ['agent', 'check']) {
      const pids = [await signals.received(step), announced(project).pid];
      end(project);
      await until(() => !pids.some(isAlive), `the daemon and its ${step} to end`);
      project.connect();
    }
    const run = exits(0, project.agentd(['wait', '--json']));
    assert.deepEqual(changedBy(project, run), ['api/log']);
    assert.equal(project.git('show', `${run.branch}:api/log`), '1\n2');
    assert.deepEqual((await attemptsOf(project, run, 'api')).map((attempt) => attempt.status), ['interrupted', 'completed']);
  });
}

test('a daemon leaves when idle, but not during an attempt', async (t) => {
  const project = new Project(t);
  const { pid } = exits(0, project.agentd(['serve', '--detach', '--idle-timeout', '1s', '--json']));
  const signals = new Signals(project);
  exits(0, project.run({ task: 'Outlast', tasks: [worker('api', `sleep 2; ${signals.sending('outlasted')}`)] }, '--detach'));
  await until(() => !isAlive(pid), 'the daemon to leave');
  assert.ok(signals.has('outlasted'));
  assert.equal(exits(0, project.agentd(['status', '--json'])).tasks[0].attempts, 1);
});

test('a daemon whose state folder is removed does not outlive its successor', async (t) => {
  const project = new Project(t);
  project.connect();
  const { pid } = announced(project);
  t.after(() => isAlive(pid) && process.kill(pid));
  project.git('clean', '-qfdx');
  exits(0, project.run(simpleRun));
  exits(0, project.agentd(['stop']));
  await until(() => !isAlive(pid), 'the first daemon to leave');
});
