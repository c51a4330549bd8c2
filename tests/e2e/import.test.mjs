// Importing a state folder of the multi-agent scripts.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, sharedFixture } from './support/project.mjs';

const STATE = '.codex-multi-agent';
const FINDINGS = 'findings/review-findings.json';
const AUDIT = 'audits/audit-20240501T110000Z.json';
const STARTED = '2024-05-01T10:00:00.000001+00:00';
const fixtures = sharedFixture('legacy-state');

const task = (id, role, more) => ({
  task_id: id, session_name: 'a', role, allowed_paths: ['api/**'], required_paths: ['api/**'], status: 'completed', ...more,
});
const report = (more) => ({
  status: 'completed', summary: 'Done.', workspace_observed: '/old', required_paths_verified: true, files_read: ['api/a.py'], ...more,
});
const ownership = (tasks, more) => ({ generated_at: STARTED, task: 'Größe prüfen', workspace_root: '/old', tasks, ...more });
const card = (id, role) => `task_id: ${id}
session_name: a
role: ${role}
title: [WIP] Card of ${id}
objective: Do this: round totals
Note: half up
allowed_paths:
  - api/**
blocked_paths:
  - **/*.sql
  - ~/.ssh/**
allowed_commands:
  - pytest
may_use_skills:
  ${role === 'Reviewer' ? '- ssrd' : '[]'}
command: touch planted
output_format: result-report.md
`;
const audit = (more) => ({
  generated_at: '2024-05-01T11:00:00.000001+00:00', ok: true, gate: { status: 'passed' }, violations: [],
  changed_files_digest: createHash('sha256').update('api/a.py\napi/b.py').digest('hex'), ...more,
});

/** A run that the scripts took to its end. */
const finished = () => ({
  'ownership.json': ownership([task('T1', 'Worker'), task('T2', 'Reviewer', { dependencies: ['T1'] })]),
  'status.json': {
    generated_at: '2024-05-01T10:00:00.000002+00:00', task_title: 'Größe prüfen', workspace_root: '/old',
    tasks: { T1: { task_id: 'T1', session_name: 'a', role: 'Worker', status: 'completed' } },
  },
  'tasks/T1-a.md': card('T1', 'Worker'),
  'tasks/T2-a.md': card('T2', 'Reviewer'),
  'results/T1-a.json': report({ files_changed: ['/old/api/a.py', 'api/b.py', `${STATE}/results/T1-a.json`] }),
  'results/T2-a.json': report({ findings: ['Add a test', { severity: 'P3', title: 'Not yet synced', line: '3-4' }] }),
  [FINDINGS]: { findings: [{ task_id: 'T2', title: 'Add a test' }, { severity: 'P0', title: 'Leak', status: 'resolved' }] },
  'approvals/S001.json': { request_id: 'S001', task_id: 'T1', requested_skill: 'pdf', status: 'denied' },
  'changed-files.txt': 'api/a.py\napi/b.py\n',
  [AUDIT]: audit(),
});

function writeState(project, files, encode = (text) => text) {
  for (const [name, value] of Object.entries(files)) {
    if (value === undefined) continue;
    project.write({ [`${STATE}/${name}`]: encode(typeof value === 'string' ? value : JSON.stringify(value, null, 2)) });
  }
}

function importOk(project, folder = '.') {
  const { status, stderr, json } = project.agentd(['import', folder, '--json']);
  assert.equal(status, 0, stderr);
  return { ...json, stderr, byId: Object.fromEntries(json.tasks.map((item) => [item.id, item])) };
}

/** Imports the finished run with some files replaced, in a project whose own check fails. */
function imported(t, changes = {}, encode = undefined) {
  const project = new Project(t, { files: { 'agentd.yaml': 'verify: ["false"]\n', 'api/a.py': '' } });
  writeState(project, { ...finished(), ...changes }, encode);
  return { project, run: importOk(project) };
}

const get = async (project, route) => (await project.api('GET', route)).body;
const list = async (project, route) => (await get(project, route)).items;
const statuses = (run) => run.tasks.map((item) => item.status);
const assertWarns = (run, pattern) => {
  assert.match(run.warnings.join('\n'), pattern);
  assert.match(run.stderr, pattern);
};
const contents = (project) => Object.keys(finished()).map((name) => {
  const file = project.path(`${STATE}/${name}`);
  return [name, fs.statSync(file).mtimeMs, fs.readFileSync(file, 'latin1')];
});

for (const [form, encode] of [['clean files', undefined], ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`]]) {
  test(`a finished folder with ${form} becomes a completed run on the scripts' word`, async (t) => {
    const { project, run } = imported(t, {}, encode);
    assert.deepEqual([run.status, run.title, run.workspace, run.warnings], ['completed', 'Größe prüfen', 'checkout', []]);
    assert.deepEqual(new Set(Object.values(run.gates).map((gate) => gate.basis)), new Set(['none', 'reported']));
    const worker = await get(project, '/runs/r1/tasks/T1');
    assert.equal(worker.card.title, '[WIP] Card of T1');
    assert.equal(worker.card.objective, 'Do this: round totals\nNote: half up');
    assert.deepEqual([worker.card.allowed_commands, worker.card.may_use_skills, worker.card.command], [['pytest'], [], '']);
    assert.deepEqual(worker.card.forbidden_paths, ['**/*.sql', '~/.ssh/**']);
    assert.deepEqual(worker.history[0].result.files_changed, ['api/a.py', 'api/b.py']);
    assert.deepEqual((await get(project, '/runs/r1/tasks/T2')).card.may_use_skills, ['ssrd']);
    assert.deepEqual((await list(project, '/runs/r1/findings')).map((item) => `${item.severity} ${item.status} ${item.title}`),
      ['P2 open Add a test', 'P0 resolved Leak', 'P3 open Not yet synced']);
    assert.deepEqual((await list(project, '/runs/r1/approvals')).map((item) => [item.id, item.status]), [['S001', 'denied']]);
  });
}

test('importing again adds nothing, until the run is deleted or the folder holds a new one', async (t) => {
  const project = new Project(t);
  writeState(project, finished());
  const before = contents(project);
  const replies = await Promise.all([1, 2, 3, 4].map(() => project.api('POST', '/imports', { path: STATE })));
  assert.deepEqual(replies.map((reply) => reply.body.id), ['r1', 'r1', 'r1', 'r1']);
  fs.cpSync(project.path(STATE), path.join(project.base, 'copy'), { recursive: true });
  assert.match(importOk(project, '../copy').stderr, /already imported as r1; nothing was added/);
  assert.deepEqual(contents(project), before);

  writeState(project, { 'ownership.json': '{' });
  assert.match(importOk(project).stderr, /already imported as r1, but .* has changed since/);
  assert.equal((await list(project, '/runs')).length, 1);
  assert.equal(project.agentd(['delete', 'r1']).status, 0);
  assert.equal(importOk(project).id, 'r2');

  const tasks = [task('T1', 'Worker', { status: 'pending' })];
  writeState(project, { 'ownership.json': ownership(tasks, { generated_at: '2024-06-01T10:00:00.000001+00:00' }), 'status.json': {} });
  fs.utimesSync(project.path(`${STATE}/results/T1-a.json`), new Date(STARTED), new Date(STARTED));
  const next = importOk(project);
  assert.deepEqual([next.id, statuses(next), next.gates.scope_audit.status], ['r3', ['pending'], 'pending']);
  assertWarns(next, /T1-a.json: not imported: it is older than the run/);
});

test('what should hold delivery keeps a finished folder open', async (t) => {
  const cases = [
    ['an open P1', { [FINDINGS]: { findings: [{ severity: 'P1', title: 'Leak' }] } }, 'review_complete', 'failed'],
    ['an unknown severity', { [FINDINGS]: { findings: [{ severity: 'grave', title: 'Leak' }] } }, 'review_complete', 'failed'],
    ['a scraped P0', { [FINDINGS]: { findings: [{ task_id: 'T2', raw: '[P0] Leak' }] } }, 'review_complete', 'failed'],
    ['torn findings', { [FINDINGS]: '{"findings": [{"severity": "P0"' }, 'review_complete', 'passed'],
    ['a torn review', { 'results/T2-a.json': '{', 'results/T2-a.md': 'status: completed\n' }, 'review_complete', 'passed'],
    ['a stale audit', { 'changed-files.txt': 'api/c.py\n' }, 'scope_audit', 'pending'],
    ['an audit with warnings', { [AUDIT]: audit({ ok: false, gate: { status: 'pending' } }) }, 'scope_audit', 'pending'],
    ['a newer failed audit', { 'audits/audit-20240501T120000Z.json': audit({ gate: { status: 'failed' } }) }, 'scope_audit', 'failed'],
    ['a newer torn audit', { 'audits/audit-20240501T120000Z.json': '{', 'audits/latest.json': audit() }, 'scope_audit', 'pending'],
  ];
  for (const [name, changes, gate, status] of cases) {
    await t.test(name, (inner) => {
      const { run } = imported(inner, changes);
      assert.deepEqual([run.status, run.gates[gate].status, run.settings.verify], ['waiting', status, ['false']]);
      if (status === 'failed') assert.match(run.reason, new RegExp(`held by ${gate}`));
    });
  }
});

test('reports decide the status of a task', (t) => {
  const cases = {
    unsynced: ['pending', { json: report() }, 'completed', /^$/],
    markdown: ['completed', { md: '# Report\nStatus: completed\nfiles_read:\n  - api/a.py\n' }, 'completed', /^$/],
    torn: ['completed', { json: '{"status": "comp' }, 'blocked', /^missing_result_report_json/],
    absent: ['completed', {}, 'blocked', /^missing_result_report_json/],
    token: ['completed', { json: report({ status: 'done' }), md: 'status: completed\n' }, 'blocked', /^invalid_status_token/],
    mistyped: ['completed', { json: report({ required_paths_verified: 'partly' }) }, 'blocked', /^invalid_report/],
    elsewhere: ['completed', { json: report({ workspace_observed: '/other' }) }, 'blocked', /^workspace_mismatch/],
    unverified: ['completed', { json: report({ required_paths_verified: 'no' }) }, 'blocked', /^required_paths_verified=false/],
    missing: ['completed', { json: report({ required_paths_missing: ['api'] }) }, 'blocked', /^required_paths_missing/],
    thin: ['completed', { json: report({ files_read: [] }) }, 'blocked', /^thin_evidence/],
    red: ['completed', { json: report({ validation: [{ command: 'pytest', result: 'failed' }] }) }, 'blocked', /^failed_validation/],
    failed: ['completed', { json: report({ status: 'failed', summary: 'No disk.' }) }, 'failed', /^No disk/],
  };
  const files = { 'ownership.json': ownership(Object.entries(cases).map(([id, [status]]) => task(id, 'Verifier', { status }))) };
  for (const [id, [, { json, md }]] of Object.entries(cases)) {
    Object.assign(files, { [`results/${id}-a.json`]: json, [`results/${id}-a.md`]: md });
  }
  const { run } = imported(t, files);
  for (const [id, [, , status, reason]] of Object.entries(cases)) {
    assert.equal(run.byId[id].status, status, id);
    assert.match(run.byId[id].reason, reason);
  }
  assertWarns(run, /results\/torn-a.json: not imported/);
});

test('agents go on with an unfinished run over MCP', async (t) => {
  const { project, run } = imported(t, {
    'ownership.json': ownership([task('T1', 'Worker', { status: 'running' })]),
    'results/T1-a.json': { status: 'running', files_changed: ['api/a.py'] },
    'approvals/S001.json': { request_id: 'S001', task_id: 'T1', requested_skill: 'pdf', status: 'pending' },
  });
  assert.deepEqual([run.status, run.reason, run.byId.T1.ready], ['waiting', '1 approval to decide: T1 asks for the skill pdf', true]);
  assert.equal((await project.api('POST', '/runs/r1/approvals/S001/approve', {})).status, 200);
  assert.doesNotMatch((await get(project, '/runs/r1')).reason, /approval/);
  const messages = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } } },
    { id: 2, method: 'tools/call', params: { name: 'record_result', arguments: { result: { task_id: 'T1', summary: 'Done.' } } } },
  ];
  const { stdout } = project.agentd(['mcp'], { input: messages.map((item) => `${JSON.stringify({ jsonrpc: '2.0', ...item })}\n`).join('') });
  const worker = await get(project, '/runs/r1/tasks/T1');
  assert.deepEqual(worker.history.map((attempt) => attempt.status), ['interrupted', 'completed'], stdout);
});

test('damaged files are named and the rest is imported', async (t) => {
  for (const [name, text] of [['torn', '{"tasks": [{"task_'], ['empty', ''], ['oversize', ' '.repeat(17 << 20)], ['a list', '[]']]) {
    await t.test(`ownership.json is ${name}`, (inner) => {
      const { run } = imported(inner, { 'ownership.json': text });
      assertWarns(run, /ownership.json: not imported/);
      assert.deepEqual([run.title, statuses(run), run.byId.T1.allowed_paths], ['Größe prüfen', ['completed', 'completed'], ['api/**']]);
    });
  }
  await t.test('a card is torn too', (inner) => {
    const { run } = imported(inner, { 'ownership.json': '', 'tasks/T1-a.md': card('T1', 'Worker').split('/*.sql')[0] });
    assertWarns(run, /T1-a.md: it is cut short/);
    assert.deepEqual(run.byId.T1.allowed_paths, []);
  });
  await t.test('a report is a link', (inner) => {
    const project = new Project(inner, { files: { 'other.json': JSON.stringify(report()) } });
    writeState(project, { ...finished(), 'results/T1-a.json': undefined });
    fs.symlinkSync(project.path('other.json'), project.path(`${STATE}/results/T1-a.json`));
    const run = importOk(project);
    assertWarns(run, /T1-a.json: not imported: it is not a regular file/);
    assert.deepEqual(statuses(run), ['blocked', 'completed']);
  });
});

test('unsafe entries are named and widen nothing', (t) => {
  const pending = (id, role, more) => task(id, role, { status: 'pending', ...more });
  const { run } = imported(t, {
    'ownership.json': ownership([
      pending('../up', 'Worker'), 7,
      pending('paths', 'Worker', { allowed_paths: ['/etc/**', '../x', 'api/**'] }),
      pending('paths', 'Worker', { allowed_paths: ['**'] }),
      pending('nowhere', 'Worker', { allowed_paths: ['../**'] }),
      pending('unblocked', 'Worker', { blocked_paths: ['api/*.sql, api/*.db'] }),
      pending('boss', 'Architect', { write_permission: true }),
      pending('orphan', 'Worker', { dependencies: ['gone'] }),
      pending('hen', 'Worker', { dependencies: ['egg'] }),
      pending('egg', 'Worker', { dependencies: ['hen'] }),
    ]),
  });
  for (const named of [/"\.\.\/up"/, /\/etc\/\*\*/, /earlier task has its id/, /"Architect"/, /"gone"/, /hen -> egg -> hen/, /S001.json/]) {
    assertWarns(run, named);
  }
  assert.deepEqual(run.tasks.filter((item) => item.ready).map((item) => item.id), ['paths']);
  assert.deepEqual(['paths', 'nowhere', 'unblocked'].map((id) => run.byId[id].allowed_paths), [['api/**'], [], []]);
  assert.equal(run.byId.boss.role, 'Explorer');
});

test('a path with nothing to import is refused, and so is a caller without the token', async (t) => {
  const project = new Project(t);
  writeState(project, { 'ownership.json': '{' });
  for (const [folder, message] of [['absent', /not a state folder/], ['README.md', /not a state folder/], ['.', /no task.*ownership.json/]]) {
    const { status, stderr } = project.agentd(['import', folder]);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  writeState(project, finished());
  assert.equal((await project.api('POST', '/imports', { path: '.' }, { authorization: 'Bearer wrong' })).status, 401);
  assert.deepEqual(await list(project, '/runs'), []);
});

test('folders that the scripts wrote', { skip: !fixtures && 'the shared fixtures are absent' }, async (t) => {
  const project = new Project(t);
  const done = importOk(project, path.join(fixtures, 'finished/state'));
  assert.deepEqual([done.status, done.tasks.length, done.warnings], ['completed', 5, []]);
  assert.deepEqual((await list(project, '/runs/r1/findings')).map((item) => item.status), ['open', 'open', 'resolved']);

  const open = importOk(project, path.join(fixtures, 'mid-run/state'));
  assert.deepEqual(statuses(open), ['completed', 'completed', 'completed', 'pending', 'blocked', 'pending', 'pending', 'pending']);
  assert.deepEqual([open.warnings, open.gates.workers_complete.status, open.gates.scope_audit.status], [[], 'running', 'failed']);
  assert.match(open.gates.scope_audit.reason, /infra\/app.yml/);
  assert.deepEqual((await list(project, '/runs/r2/approvals')).map((item) => item.status), ['approved', 'pending']);
  for (const run of [done, open]) assert.ok(Object.values(run.gates).every((gate) => gate.basis !== 'observed'));
  assert.equal((await project.api('POST', '/runs/r2/tasks/T004/claim', {})).status, 200);
});

test('a secret file that was there before the import does not lapse the imported audit', (t) => {
  const project = new Project(t);
  project.write({ '.env': 'KEY=1\n' });
  writeState(project, { ...finished(), [AUDIT]: audit({ gate: { status: 'failed' } }) });
  assert.equal(importOk(project).gates.scope_audit.status, 'failed');
});
