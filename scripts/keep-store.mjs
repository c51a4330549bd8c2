#!/usr/bin/env node
// Keeps a store that this release wrote, with what its routes answer, for tests/e2e/kept-stores.test.mjs.
// Usage: scripts/keep-store.mjs
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

import { sourceRoot } from '../tests/e2e/support/project.mjs';
import { withGitHub } from '../tests/e2e/support/pull-requests.mjs';
import { exits, reporting, worker } from '../tests/e2e/support/runs.mjs';
import { startSearchServices } from '../tests/e2e/support/search-services.mjs';

async function fill(owner) {
  const { project, agentd, counting, complete } = await withGitHub(owner);
  project.configure({ web: (await startSearchServices(owner)).web });
  const findings = [{ severity: 'P1', title: 'Count to two', file: 'api/value.txt', line: 1 }];
  complete([counting('api'), { id: 'review', role: 'Reviewer', dependencies: ['api'], command: `grep 2 api/value.txt || ${reporting({ findings })}` }]);
  exits(0, await agentd('pr', 'r1'));
  const tries = worker('tries', 'mkdir -p tries; echo $AGENTD_ATTEMPT >> tries/log; test $AGENTD_ATTEMPT = 2');
  exits(1, project.run({ task: 'Fail once: 再试一次', max_attempts: 1, verify: 'true', tasks: [tries] }));
  exits(3, project.run({ task: 'Wait for an outside agent', agent: 'none', tasks: [{ id: 'docs', allowed_paths: ['docs/**'] }] }));
  exits(3, project.run({ task: 'Work in the checkout', workspace: 'checkout', tasks: [worker('here')] }));
  exits(0, await agentd('finish', 'r4'));
  const post = async (route, body) => {
    const reply = await project.api('POST', route, body, { 'idempotency-key': route });
    assert.ok(reply.status < 300, JSON.stringify(reply.body));
  };
  await post('/runs/r3/tasks', worker('later', undefined, { dependencies: ['docs'] }));
  exits(0, await agentd('note', 'r3/later', 'Keep it short'));
  exits(0, await agentd('memory', 'add', 'Reports are exported as CSV'));
  exits(0, await agentd('studios', 'add', 'coding', 'team'));
  const nightly = { task: 'Nightly', concurrency_key: 'nightly', overlap: 'queue', agent: 'none', tasks: [{ id: 'lint', allowed_paths: ['lint/**'] }] };
  exits(0, await agentd('schedules', 'add', 'nightly', '--file', project.runFile(nightly), '--every', '24h'));
  await post('/schedules/nightly/run');
  exits(0, await agentd('eval', '--case', 'core-write-a-file', '--case', 'research-retry-policy'));
  return project;
}

async function repliesOf(project) {
  const replies = {};
  const keep = async (route) => {
    const { status, body } = await project.api('GET', route);
    if (status === 200) replies[route] = body;
    return status === 200 && body;
  };
  for (const route of ['/memory', '/studios/team', '/schedules/nightly/firings', '/evals/e1']) assert.ok(await keep(route), route);
  for (let number = 1; await keep(`/runs/r${number}`); number++) {
    const run = `/runs/r${number}`;
    for (const part of ['findings', 'audit', 'approvals', 'checks', 'diff', 'pull-requests', 'searches', 'evidence']) await keep(`${run}/${part}`);
    for (const { id } of (await keep(`${run}/tasks`)).items) {
      for (const part of ['', '/log', '/messages']) await keep(`${run}/tasks/${id}${part}`);
    }
  }
  return replies;
}

function emptyTables(project) {
  const query = (sql) => execFileSync('sqlite3', [project.path('.codex-multi-agent/agentd.db'), sql], { encoding: 'utf8' }).trim();
  return query("SELECT name FROM sqlite_schema WHERE type = 'table'").split('\n').filter((table) => query(`SELECT count(*) FROM ${table}`) === '0');
}

const cleanUps = [];
try {
  const project = await fill({ after: (job) => cleanUps.push(job) });
  const replies = JSON.stringify(await repliesOf(project));
  const backup = exits(0, project.agentd(['backup', '../backup.zip', '--json'])).path;
  exits(0, project.agentd(['stop']));
  assert.deepEqual(emptyTables(project), [], 'every table needs a row, so that its migrations are tested');

  const format = fs.readFileSync(project.path('.codex-multi-agent/agentd.db')).readUInt32BE(60); // SQLite's user_version.
  const folder = path.join(sourceRoot, 'tests/stores', `format-${format}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(backup, path.join(folder, 'backup.zip'), fs.constants.COPYFILE_EXCL);
  fs.writeFileSync(path.join(folder, 'replies.json.gz'), gzipSync(replies.replaceAll(project.base, '...')));
  console.log(folder);
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
