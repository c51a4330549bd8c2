// Runs in which attached agents share the user's checkout.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { coordinate } from './support/coordination.mjs';
import { until } from './support/project.mjs';
import { exits, Signals } from './support/runs.mjs';

const unowned = 'Changed file is not owned by any Worker';
const unreported = 'Changed file was not reported by any Worker';
const secret = 'Changed file matches blocked/secret path';

/** Creates the Worker `api` and has it change and report one file. */
async function finishApi(project, main) {
  await main.create('api');
  project.write({ 'api/a.txt': 'new\n' });
  await main.complete('api', { files_changed: ['api/a.txt'] });
}

test('an unreported edit fails the audit, outside every scope or inside another', async (t) => {
  const { project, main } = coordinate(t);
  await main.create('web');
  await finishApi(project, main);
  await main.complete('web');
  project.write({ 'stray é.txt': 'x', 'web/w.txt': 'x' });
  assert.deepEqual(await main.violations(), [`stray é.txt: ${unowned}`, `web/w.txt: ${unreported}`]);
  assert.equal(await main.delivers(), false);

  await main.ok('record_touched_paths', { task_id: 'api', files_changed: ['stray é.txt'] });
  await main.ok('record_touched_paths', { task_id: 'web', files_changed: [project.path('web/w.txt')] });
  assert.deepEqual(await main.violations(), ['stray é.txt: Outside allowed_paths']);
  fs.rmSync(project.path('stray é.txt'));
  assert.equal(await main.delivers(), true);
  assert.equal((await main.gate('scope_audit')).basis, 'reported');
});

test('an edit after the audit lapses it, also to an ignored secret', async (t) => {
  const { project, main } = coordinate(t, { '.gitignore': '.env\nbuild/\n' });
  project.write({ '.env': 'KEY=1\n' });
  await finishApi(project, main);
  for (const edit of [{ 'api/a.txt': 'newer\n' }, { '.env': 'KEY=2\n' }]) {
    await main.ok('audit_scope');
    project.write({ 'build/out.txt': JSON.stringify(edit) });
    assert.equal((await main.gate('scope_audit')).status, 'passed');
    project.write(edit);
    const { delivered, report } = await main.ok('generate_final_report');
    assert.deepEqual([delivered, report.gates.scope_audit.status, report.latest_audit.stale], [false, 'pending', true]);
  }
  assert.deepEqual(await main.violations(), [`.env: ${secret}`]);
  project.write({ '.env': 'KEY=1\n' });
  assert.equal(await main.delivers(), true);
});

test('earlier uncommitted work raises no alarm and is left as it was', async (t) => {
  const { project, main } = coordinate(t, { 'gone.txt': 'x' });
  project.write({ 'README.md': 'edited\n', 'staged.txt': 'x', 'untracked.txt': 'x', '.env': 'KEY=1\n' });
  project.git('add', 'staged.txt');
  fs.rmSync(project.path('gone.txt'));
  const before = project.git('status', '--porcelain').split('\n');
  await finishApi(project, main);
  assert.equal(await main.delivers(), true);
  assert.deepEqual(project.git('status', '--porcelain').split('\n').sort(), [...before, '?? api/'].sort());
  assert.equal(project.git('branch', '--format=%(refname:short)'), 'main');
});

test('commits, renames, index flags, new excludes and links hide nothing', async (t) => {
  const { project, main } = coordinate(t, { 'old.txt': 'old\n', 'assumed.txt': 'a\n', 'skipped.txt': 's\n' });
  await finishApi(project, main);
  project.write({ 'committed.txt': 'x' });
  project.git('mv', 'old.txt', 'api/moved.txt');
  project.commit('By an agent');
  project.git('update-index', '--assume-unchanged', 'assumed.txt');
  project.git('update-index', '--skip-worktree', 'skipped.txt');
  project.write({ 'assumed.txt': 'b\n', 'skipped.txt': 't\n', '.git/info/exclude': 'excluded.txt\n', 'excluded.txt': 'x' });
  fs.symlinkSync(project.home, project.path('api/link'));
  await main.ok('record_touched_paths', { task_id: 'api', files_changed: ['api/moved.txt', 'api/link'] });
  assert.deepEqual(await main.violations(), [
    'api/link: Symlink leaves the repository',
    ...['assumed', 'committed', 'excluded', 'old', 'skipped'].map((name) => `${name}.txt: ${unowned}`),
  ]);
});

test('an audit reads only the files whose times cannot vouch for them', async (t) => {
  const { project, main } = coordinate(t, { '.gitattributes': '*.dat filter=noted\n', 'early.dat': 'one', 'fresh.dat': 'one', 'old.dat': 'one' });
  const log = `${project.base}/read.log`;
  // As the run opens, fresh.dat is made to look old. Git would overlook a further change in that second.
  project.git('config', 'filter.noted.clean', `test -e ${log} || touch -d @1000 fresh.dat; echo %f >> ${log}; cat`);
  fs.utimesSync(project.path('old.dat'), 1000, 1000);
  await until(() => Date.now() - fs.statSync(project.path('old.dat')).ctimeMs > 2100, 'the files to settle');
  await finishApi(project, main);

  fs.writeFileSync(log, '');
  assert.deepEqual(await main.violations(), []);
  assert.deepEqual([...new Set(project.read(log).trim().split('\n'))], ['fresh.dat']);

  for (const name of ['fresh.dat', 'old.dat']) {
    project.write({ [name]: 'two' });
    fs.utimesSync(project.path(name), 1000, 1000);
  }
  assert.deepEqual(await main.violations(), [`fresh.dat: ${unowned}`, `old.dat: ${unowned}`]);
});

test('two Workers conflict over a file unless one depends on the other', async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  await main.create('after', { allowed_paths: ['api/**'], dependencies: ['api'] });
  await main.complete('after', { files_changed: ['api/a.txt'] });
  await main.ok('audit_scope');
  await main.create('beside', { allowed_paths: ['api/**'] });
  await main.complete('beside', { files_changed: ['api/a.txt'] });
  const { ok, conflicts } = await main.call('audit_scope');
  assert.deepEqual([ok, conflicts.length, conflicts[0].path], [false, 1, 'api/a.txt']);
  assert.deepEqual(conflicts[0].tasks.sort(), ['after', 'api', 'beside']);
  assert.equal(await main.delivers(), false);
});

test('the owner accepts their own edits, until the files change again', async (t) => {
  const { project, main } = coordinate(t, { '.gitignore': '.env\n' });
  await finishApi(project, main);
  project.write({ 'notes/a.txt': '1', 'notes/b.txt': '1', '.env': 'KEY=1' });
  exits(2, project.agentd(['accept', 'README.md', '--reason', 'unchanged']));
  exits(0, project.agentd(['accept', 'notes', '.env', '--reason', 'my own notes']));
  assert.deepEqual(await main.violations(), []);
  project.write({ 'notes/b.txt': '2', '.env': 'KEY=2' });
  assert.deepEqual(await main.violations(), [`.env: ${secret}`, `notes/b.txt: ${unowned}`]);
  exits(0, project.agentd(['accept', 'notes/b.txt', '.env', '--reason', 'mine again']));
  const { delivered, summary_text } = await main.ok('generate_final_report');
  assert.equal(delivered, true);
  assert.match(summary_text, /my own notes/);
});

test('an open P0 holds delivery until a Reviewer has seen it fixed', async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  await main.create('review', { role: 'Reviewer', dependencies: ['api'] });
  await main.complete('review', { findings: [{ severity: 'P0', title: 'Loses data', file: 'api/a.txt' }] });
  assert.equal(await main.delivers(), false);
  assert.match((await main.gate('review_complete')).reason, /F1/);

  project.write({ 'api/a.txt': 'fixed\n' });
  await main.complete('api', { files_changed: ['api/a.txt'], resolved_findings: ['F1'] });
  await main.complete('review');
  assert.equal(await main.delivers(), false, "neither the Worker's word nor silence closes it");
  await main.complete('review', { resolved_findings: ['F1'] });
  assert.equal(await main.delivers(), true);
});

test("a Reviewer's verdict is for the files as they were when it claimed the task", async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  await main.create('review', { role: 'Reviewer' });
  await main.ok('claim_task', { task_id: 'review' });
  project.write({ 'api/a.txt': 'unseen\n' });
  await main.complete('review');
  assert.equal(await main.delivers(), false);
  await main.ok('claim_task', { task_id: 'review' });
  await main.complete('review');
  assert.equal(await main.delivers(), true);
});

test('checks run in place, and only a pass on the present files delivers', async (t) => {
  const { project, main } = coordinate(t, { '.gitignore': 'deps/\n', 'agentd.yaml': 'verify: ["cat deps/lib && grep good api/a.txt"]\n' });
  project.write({ 'deps/lib': 'only in the checkout\n' });
  await finishApi(project, main);
  assert.equal(await main.delivers(), false);
  const failed = await main.call('run_checks');
  assert.deepEqual([failed.ok, failed.gate.status], [false, 'failed']);
  assert.match(failed.checks[0].output, /only in the checkout/);
  assert.equal(await main.delivers(), false);

  project.write({ 'api/a.txt': 'good\n' });
  await main.ok('run_checks');
  project.write({ 'api/a.txt': 'good, and more\n' });
  assert.equal(await main.delivers(), false);
  await main.complete('api');
  assert.equal((await main.ok('run_checks')).gate.basis, 'observed');
  assert.equal(await main.delivers(), true);
});

test("an agent cannot edit or shed the run's checks, and a card's own are run", async (t) => {
  const { project, main } = coordinate(t, { 'agentd.yaml': 'verify: ["false"]\n' });
  assert.deepEqual((await main.ok('start_run', { task: 'Goal', verify: ['true'] })).verify, ['false', 'true']);
  await main.create('all', { allowed_paths: ['**'], verify: ['test -f made.txt'] });
  assert.equal((await main.complete('all')).accepted, false);
  project.write({ 'agentd.yaml': 'verify: ["true"]\n', 'made.txt': 'x' });
  assert.equal((await main.complete('all', { files_changed: ['agentd.yaml', 'made.txt'] })).accepted, true);
  await main.refused('run_checks', {}, /false/);
  assert.deepEqual(await main.violations(), ['agentd.yaml: Matches blocked/secret path']);
});

test('checks that outlast the call give a handle', async (t) => {
  const { project, main } = coordinate(t);
  const signals = new Signals(project);
  await main.ok('start_run', { task: 'Goal', verify: [`echo ran >> ${signals.path('runs')}; ${signals.awaiting('go')}`] });
  await finishApi(project, main);
  const { status, handle } = await main.ok('run_checks', { timeout: '50ms' });
  assert.equal(status, 'running');
  assert.equal(await main.delivers(), false);
  await main.refused('run_checks', { handle: handle + 9 }, /no such handle/);
  signals.send('go');
  assert.equal((await main.ok('run_checks', { handle })).status, 'passed');
  assert.equal(signals.read('runs'), 'ran');
});

test('launched and worktree tasks start from the snapshot and are applied back', async (t) => {
  const { project, main } = coordinate(t, { 'api/old.txt': 'x' });
  project.write({ 'draft.txt': 'uncommitted\n' });
  await main.create('api', { command: 'cp draft.txt api/copy.txt && rm api/old.txt' });
  await main.reaches('api', 'completed');
  assert.deepEqual(fs.readdirSync(project.path('api')), ['copy.txt']);

  await main.create('web');
  const { folder } = await main.ok('claim_task', { task_id: 'web', worktree: true });
  assert.equal(project.read(`${folder}/api/copy.txt`), 'uncommitted\n');
  project.write({ [`${folder}/web/w.txt`]: 'web\n' });
  assert.equal(fs.existsSync(project.path('web')), false);
  assert.equal((await main.complete('web')).accepted, true);
  assert.equal(project.read('web/w.txt'), 'web\n');
  assert.equal(await main.delivers(), true);
  assert.equal((await main.gate('scope_audit')).basis, 'observed');
  assert.equal(project.git('diff', '--cached', '--name-only'), '');
});

test('a clash with the checkout fails the attempt, writes nothing and loses nothing', async (t) => {
  const { project, main } = coordinate(t, { 'api/a.txt': 'base\n' });
  await main.create('api');
  const { folder } = await main.ok('claim_task', { task_id: 'api', worktree: true });
  project.write({ [`${folder}/api/a.txt`]: 'agent\n', [`${folder}/api/b.txt`]: 'agent\n', 'api/a.txt': 'user\n' });
  const { accepted, reason } = await main.complete('api');
  assert.equal(accepted, false);
  assert.match(reason, /conflict.*api\/a\.txt/);
  assert.deepEqual([fs.readdirSync(project.path('api')), project.read('api/a.txt')], [['a.txt'], 'user\n']);

  const again = await main.ok('claim_task', { task_id: 'api' });
  assert.equal(project.read(`${again.folder}/api/b.txt`), 'agent\n');
  assert.equal(project.git('show', `${again.task_card.match(/git show (\w+)/)[1]}:api/a.txt`), 'agent');
});

test('the default run ends with a passing report, cancel_run or start_run', async (t) => {
  const { project, main } = coordinate(t);
  const statuses = () => Object.fromEntries(exits(0, project.agentd(['runs', '--json'])).items.map((run) => [run.id, run.status]));
  assert.equal((await main.ok('list_tasks')).count, 0);
  await main.refused('audit_scope', {}, /create_task/);
  await finishApi(project, main);
  await main.ok('audit_scope');
  assert.deepEqual(statuses(), { r1: 'waiting' });
  assert.equal(await main.delivers(), true);

  project.write({ 'later.txt': 'x' });
  assert.equal((await main.ok('list_tasks')).run_id, 'r1');
  assert.equal(await main.delivers(), true, "a completed run's verdicts are frozen");
  await main.refused('record_touched_paths', { task_id: 'api', files_changed: ['later.txt'] }, /has completed/);

  assert.equal((await main.create('api')).run_id, 'r2');
  await main.ok('cancel_run');
  assert.equal(await main.delivers(), false);
  assert.equal((await main.create('api')).run_id, 'r3');
  await main.ok('start_run', { task: 'Another goal' });
  assert.equal(await main.delivers(), false, 'an empty run never passes');
  assert.deepEqual(statuses(), { r1: 'completed', r2: 'cancelled', r3: 'cancelled', r4: 'waiting' });
  assert.equal((await main.task('api', { run_id: 'r1' })).status, 'completed');
});

test('a task created after 12 idle hours opens a new run and says so', async (t) => {
  const { project, main } = coordinate(t);
  const idleFor = (hours) => {
    exits(0, project.agentd(['stop']));
    const then = new Date(Date.now() - hours * 3_600_000).toISOString();
    execFileSync('sqlite3', [project.path('.codex-multi-agent/agentd.db'), `UPDATE runs SET record = json_set(record, '$.active_at', '${then}')`]);
  };
  await main.create('first');
  idleFor(11);
  assert.equal((await main.create('second')).run_id, 'r1');
  idleFor(13);
  project.write({ 'README.md': 'what the user did since\n' });
  assert.equal((await main.ok('list_tasks')).count, 2);
  const { run_id, notice } = await main.create('third');
  assert.equal(run_id, 'r2');
  assert.match(notice, /r1 had lain idle/);
});

test('agentd finish checks, audits and ends the run only if it passes', async (t) => {
  const { project, main } = coordinate(t, { 'agentd.yaml': 'verify: [grep new api/a.txt]\n' });
  await finishApi(project, main);
  project.write({ 'stray.txt': 'x' });
  const held = project.agentd(['finish']);
  assert.notEqual(held.status, 0);
  assert.match(held.stdout + held.stderr, /stray\.txt/);
  fs.rmSync(project.path('stray.txt'));
  const { status, gates } = exits(0, project.agentd(['finish', '--json']));
  assert.deepEqual([status, gates.verify_complete.basis], ['completed', 'observed']);
});

test('the report says when scope was not restricted and nothing was verified', async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  assert.doesNotMatch((await main.ok('generate_final_report')).summary_text, /scope not restricted/i);
  await main.ok('create_task', { task: { id: 'free' } });
  const { summary_text } = await main.ok('generate_final_report');
  assert.match(summary_text, /scope not restricted/i);
  assert.match(summary_text, /not verified/i);
});

test("an unreported edit on top of a launched Worker's change fails the audit", async (t) => {
  const { project, main } = coordinate(t);
  await main.create('api', { command: 'mkdir api && echo launched > api/a.txt' });
  await main.reaches('api', 'completed');
  assert.deepEqual(await main.violations(), []);
  project.write({ 'api/a.txt': 'someone else\n' });
  assert.deepEqual(await main.violations(), [`api/a.txt: ${unreported}`]);
});

test('start_run keeps the tests that were detected in the project', async (t) => {
  const { main } = coordinate(t, { 'package.json': '{"scripts": {"test": "exit 1"}}' });
  const { verify } = await main.ok('start_run', { task: 'Goal' });
  assert.equal(verify.length, 1);
  assert.deepEqual((await main.ok('start_run', { task: 'Goal', verify: ['true'] })).verify, [...verify, 'true']);
});

test('marking a file skip-worktree does not hide its deletion', async (t) => {
  const { project, main } = coordinate(t, { 'guard.txt': 'x' });
  await finishApi(project, main);
  project.git('update-index', '--skip-worktree', 'guard.txt');
  fs.rmSync(project.path('guard.txt'));
  assert.deepEqual(await main.violations(), [`guard.txt: ${unowned}`]);
});

test('a waiver of the audit does not cover a later change to a secret', async (t) => {
  const { project, main } = coordinate(t, { '.gitignore': '.env\n' });
  await finishApi(project, main);
  project.write({ 'stray.txt': 'x' });
  exits(0, project.agentd(['waive', 'scope_audit', '--reason', 'The stray file is fine']));
  assert.equal((await main.gate('scope_audit')).status, 'passed');
  project.write({ '.env': 'KEY=1' });
  assert.equal(await main.delivers(), false);
});

test('a Worker can report a further edit to a file that was applied from its worktree', async (t) => {
  const { project, main } = coordinate(t);
  await main.create('api');
  const { folder } = await main.ok('claim_task', { task_id: 'api', worktree: true });
  project.write({ [`${folder}/api/a.txt`]: 'first\n' });
  await main.complete('api');
  project.write({ 'api/a.txt': 'mended in the checkout\n' });
  await main.complete('api', { files_changed: ['api/a.txt'] });
  assert.deepEqual(await main.violations(), []);
  assert.equal((await main.gate('scope_audit')).basis, 'reported');
});

test('files outside a sparse checkout are not taken for deleted', async (t) => {
  const { project, main } = coordinate(t, { 'api/old.txt': 'x', 'far/away.txt': 'x' });
  project.git('sparse-checkout', 'set', 'api');
  assert.ok(!fs.existsSync(project.path('far')));
  await finishApi(project, main);
  assert.deepEqual(await main.violations(), []);
  fs.rmSync(project.path('README.md'));
  assert.deepEqual(await main.violations(), [`README.md: ${unowned}`]);
});

test('a reported path that git cannot see is a violation until it is taken back', async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  await main.ok('record_touched_paths', { task_id: 'api', files_changed: ['../outside.txt'] });
  assert.deepEqual(await main.violations(), ['../outside.txt: Outside allowed_paths']);
  await main.complete('api', { files_changed: ['api/a.txt'] });
  assert.deepEqual(await main.violations(), []);
});

test('a hook that appears during the run is pointed out, and start_run names the run that it ends', async (t) => {
  const { project, main } = coordinate(t);
  await finishApi(project, main);
  assert.deepEqual((await main.ok('audit_scope')).warnings, []);
  project.write({ '.git/hooks/pre-commit': 'exit 0\n' });
  assert.match((await main.ok('audit_scope')).warnings[0].reason, /hooks changed/);
  assert.equal((await main.ok('start_run', { task: 'Next' })).cancelled_run, 'r1');
});
