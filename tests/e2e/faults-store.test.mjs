// A store that another program has locked, or that is damaged.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failsWith, holdUp, integrityOf, loggedErrors, startHeldRun, storeFile } from './support/faults.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, changedBy, exits, worker } from './support/runs.mjs';
import { get } from './support/supervision.mjs';

const simpleRun = { task: 'Simple', verify: 'true', tasks: [worker('api')] };

/** Gives the way to let go. */
async function lockStore(t, project) {
  const shell = spawn('sqlite3', ['-bail', storeFile(project)]);
  t.after(() => shell.kill());
  shell.stdin.write(".timeout 60000\nBEGIN IMMEDIATE; SELECT 'locked';\n");
  await once(shell.stdout, 'data');
  return () => once(shell.stdin.end() && shell, 'close');
}

// Each waits out SQLite's five seconds, so they do that together.
describe('a write lock held from outside', { concurrency: true }, () => {
  test('refuses writes, serves reads, and holds up an attempt until it is gone', async (t) => {
    const project = new Project(t);
    const signals = new Signals(project);
    await startHeldRun(project, signals, { max_attempts: 1 });
    project.connect();
    const unlock = await lockStore(t, project);
    const { last_seq } = await get(project, '/status');
    signals.send('go');
    const { status, body } = await project.api('POST', '/runs/r1/pause');
    assert.deepEqual([status, body.code], [503, 'store_error']);
    assert.match(body.detail, /database is locked; another program/);
    assert.match(await holdUp(project), /database is locked/);
    const waiting = project.start(['wait', '--json']);
    await until(() => /held up.*database is locked/.test(waiting.output.stderr), 'the note');
    assert.equal((await get(project, '/status')).last_seq, last_seq);

    await unlock();
    const run = JSON.parse((await waiting.done).stdout);
    assert.deepEqual([run.status, run.paused, changedBy(project, run)], ['completed', false, ['api/work']]);
    assert.equal(loggedErrors(project).length, 1, loggedErrors(project).join('\n'));
  });

  test('does not hang a landing, and the second one only records it', async (t) => {
    const project = new Project(t);
    const run = exits(0, project.run(simpleRun));
    const unlock = await lockStore(t, project);
    failsWith(/has landed, but that could not be recorded.*database is locked/, await project.start(['land']).done);
    assert.equal(project.git('rev-parse', 'main'), run.tip);
    await unlock();
    exits(0, project.agentd(['land']));
    assert.deepEqual([(await get(project, '/runs/r1')).landing.commit, project.git('rev-parse', 'main')], [run.tip, run.tip]);
  });

  test('does not have a finished landing without a commit taken back', async (t) => {
    const project = new Project(t);
    const run = exits(0, project.run(simpleRun));
    const unlock = await lockStore(t, project);
    failsWith(/has landed, but that could not be recorded/, await project.start(['land', '--no-commit']).done);
    await unlock();
    project.git('add', '--all');
    assert.match(project.agentd(['land', '--no-commit']).stdout, /already landed in your checkout/);
    assert.deepEqual([project.git('write-tree'), project.git('diff')], [run.tree, '']);
  });
});

test('a damaged page is named with the remedy, and a backup brings the runs back', async (t) => {
  const project = new Project(t);
  const before = exits(0, project.run(simpleRun));
  exits(0, project.agentd(['backup', '../backup.zip']));
  exits(0, project.agentd(['stop']));
  const query = "PRAGMA wal_checkpoint(TRUNCATE); SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'tasks'";
  const [page, size] = execFileSync('sqlite3', [storeFile(project), query], { encoding: 'utf8' }).split('\n')[1].split('|').map(Number);
  const damaged = fs.readFileSync(storeFile(project)).fill('x', (page - 1) * size, page * size);
  fs.writeFileSync(storeFile(project), damaged);

  for (const command of [['status'], ['status'], ['retry', 'r1/api'], ['run', project.runFile(simpleRun)]]) {
    failsWith(/agentd\.db failed: database disk image is malformed.*agentd restore BACKUP --replace/, project.agentd(command));
  }
  assert.ok(loggedErrors(project).length <= 4, loggedErrors(project).join('\n'));
  exits(0, project.agentd(['stop']));
  assert.ok(damaged.equals(fs.readFileSync(storeFile(project))));

  exits(0, project.agentd(['restore', '../backup.zip', '--replace']));
  assert.deepEqual(exits(0, project.agentd(['status', '--json'])).tasks, before.tasks);
  exits(0, project.agentd(['land']));
  assert.equal(integrityOf(project), 'ok');
});

test('with a store that is cut short moved away, work starts afresh and earlier branches stay', (t) => {
  const project = new Project(t);
  const first = exits(0, project.run(simpleRun));
  exits(0, project.agentd(['stop']));
  assert.equal(integrityOf(project), 'ok');
  fs.truncateSync(storeFile(project), 6000);
  failsWith(/could not start.*malformed.*move the file away/, project.agentd(['status']));
  fs.renameSync(storeFile(project), project.path('../damaged.db'));
  assert.equal(exits(0, project.run(simpleRun)).id, 'r2');
  assert.equal(project.git('rev-parse', first.branch), first.tip);
});
