// Gates follow from what agentd saw: checks, findings, rework and waivers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { Signals, attemptsOf, byTask, changedBy, exits, isAlive, reporting, taskOf, worker } from './support/runs.mjs';

const gatesOf = (run) => Object.fromEntries(Object.entries(run.gates).map(([name, gate]) => [name, `${gate.status} ${gate.basis}`]));
const reviewer = (command, dependencies = ['api']) => ({ id: 'review', role: 'Reviewer', command, dependencies });
const counting = (id, more) => worker(id, `mkdir -p ${id}; echo $AGENTD_ATTEMPT > ${id}/version`, more);
const finding = (severity) => reporting({ findings: [{ severity, title: 'Unchecked input', file: 'api/version', line: 1 }] });
const findingsOf = async (project, run) => (await project.api('GET', `/runs/${run.id}/findings`)).body.items;

test('a check that does not pass', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const checks = {
    fails: ['echo the cause; exit 3', /exited with 3/],
    crashes: ['kill -SEGV $$', /signal|SEGV|segmentation/i],
    'does not exist': ['no-such-program', /127|not found/],
    hangs: [`trap 'exit 0' TERM; ${signals.sending('hanging')}; ${signals.awaiting('never')}`, /timed out|time/],
  };
  for (const [name, [check, reason]] of Object.entries(checks)) {
    const limits = { max_attempts: 1, ...(name === 'hangs' && { timeout: '2s' }) };
    await t.test(`on a card, one that ${name} merges nothing`, async () => {
      const claim = reporting({ status: 'completed', validation: [{ command: 'tests', result: 'passed' }] });
      const run = exits(1, project.run({ task: name, ...limits, tasks: [worker('api', `mkdir api; echo x > api/a; ${claim}`, { verify: [check, 'true'] })] }));
      assert.equal(project.git('rev-parse', run.branch), run.base);
      assert.match(taskOf(run, 'api').reason, reason);
      assert.equal(run.gates.workers_complete.status, 'failed');
      const [attempt] = await attemptsOf(project, run, 'api');
      assert.deepEqual(attempt.checks.map((each) => each.status), ['failed', 'not_run']);
    });
    await t.test(`on the run, one that ${name} holds delivery`, () => {
      const run = exits(1, project.run({ task: name, ...limits, verify: [check], tasks: [worker('api')] }));
      assert.equal(gatesOf(run).verify_complete, 'failed observed');
      assert.match(run.gates.verify_complete.reason, reason);
      assert.equal(taskOf(run, 'api').attempts, 1);
      exits(1, project.agentd(['land', run.id]));
      assert.equal(project.git('rev-parse', 'main'), run.base);
    });
  }
  assert.equal(isAlive(signals.read('hanging')), false);
});

test('gates', async (t) => {
  const project = new Project(t, { files: { '.gitignore': '*.log\n' } });
  const signals = new Signals(project);

  await t.test('are all observed when agentd ran everything', () => {
    const tasks = [{ id: 'explore', role: 'Explorer', command: reporting({ summary: 'Look in lib/routes' }) },
      worker('api', `cat > ${signals.path('prompt')}; mkdir api; echo x > api/a`, { dependencies: ['explore'] }),
      reviewer('test -e api/a'), { id: 'verify', role: 'Verifier', command: 'test -e api/a', dependencies: ['review'] }];
    const run = exits(0, project.run({ task: 'All roles', verify: ['test -e api/a'], tasks }));
    assert.deepEqual(Object.keys(run.gates).sort(),
      ['explorers_complete', 'final_delivery', 'review_complete', 'scope_audit', 'verify_complete', 'workers_complete']);
    assert.deepEqual(Object.values(gatesOf(run)), Array(6).fill('passed observed'));
    assert.ok(Object.values(run.gates).every((gate) => gate.reason));
    assert.match(signals.read('prompt'), /Look in lib\/routes/);
  });
  await t.test('have the basis none when there was nothing to check', () => {
    const run = exits(0, project.run({ task: 'Unchecked', tasks: [worker('api')] }));
    assert.deepEqual([gatesOf(run).verify_complete, gatesOf(run).review_complete], ['passed none', 'passed none']);
    assert.match(project.agentd(['report']).stdout, /not verified/);
  });
  await t.test('never pass for an empty run', () => {
    const run = exits(3, project.run({ task: 'Empty', verify: ['true'], tasks: [] }));
    assert.notEqual(run.gates.final_delivery.status, 'passed');
  });
  await t.test('fail with their role', () => {
    for (const [role, gate] of [['Explorer', 'explorers_complete'], ['Reviewer', 'review_complete'], ['Verifier', 'verify_complete']]) {
      const run = exits(1, project.run({ task: role, max_attempts: 1, verify: ['true'], tasks: [{ id: 'a', role, command: 'false' }] }));
      assert.equal(run.gates[gate].status, 'failed');
    }
  });
  await t.test("are judged where no agent has written: an ignored file cannot make the run's check pass", () => {
    const tasks = [worker('api', 'echo x > pass.log', { verify: ['test -e pass.log'] }), { id: 'v', role: 'Verifier', command: 'touch pass.log' }];
    const run = exits(1, project.run({ task: 'Smuggle', max_attempts: 1, verify: ['test -e pass.log'], tasks }));
    assert.equal(run.gates.verify_complete.status, 'failed');
  });
  await t.test('do not pass on a report that is negative or cannot be read', () => {
    const reports = { failed: reporting({ status: 'failed' }), blocked: reporting({ status: 'blocked', blockers: ['No key'] }),
      odd: reporting({ status: 'excellent' }), torn: `echo '{"findings": [' > "$AGENTD_RESULT"` };
    const tasks = Object.entries(reports).map(([id, report]) => worker(id, `mkdir ${id}; echo x > ${id}/a; ${report}`));
    const result = project.run({ task: 'Reports', max_attempts: 1, tasks });
    assert.notEqual(result.status, 0);
    assert.deepEqual(byTask(result.json, 'status'), { failed: 'failed', blocked: 'blocked', odd: 'failed', torn: 'failed' });
    assert.deepEqual(changedBy(project, result.json), []);
  });
});

test('rework', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);

  await t.test('a P1 sends back the owner of its file, and closes when the Reviewer no longer reports it', async () => {
    const api = worker('api', `cat > ${signals.path('prompt')}; mkdir -p api; echo $AGENTD_ATTEMPT > api/version`);
    const review = reviewer(`if grep -q 1 api/version; then ${finding('P1')}; fi`, ['api', 'web']);
    const verifier = { id: 'verify', role: 'Verifier', command: `cat api/version > ${signals.path('verified')}`, dependencies: ['api'], max_attempts: 1 };
    const run = exits(0, project.run({ task: 'Fix', tasks: [api, counting('web'), { ...review, max_attempts: 1 }, verifier] }));
    assert.deepEqual([taskOf(run, 'api').attempts, taskOf(run, 'web').attempts, taskOf(run, 'review').attempts], [2, 1, 2]);
    assert.equal(signals.read('verified'), '2');
    assert.match(signals.read('prompt'), /Unchecked input/);
    assert.deepEqual((await findingsOf(project, run)).map((each) => [each.id, each.status]), [['F1', 'resolved']]);
  });
  await t.test("a Worker's claim closes nothing, and the run fails after max_rounds", async () => {
    const api = worker('api', `mkdir -p api; echo $AGENTD_ATTEMPT > api/version; ${reporting({ resolved_findings: ['F1'] })}`);
    const run = exits(1, project.run({ task: 'Claim', max_rounds: 2, tasks: [api, reviewer(finding('P0'))] }));
    assert.equal(taskOf(run, 'api').attempts, 3);
    assert.equal(run.gates.review_complete.status, 'failed');
    assert.deepEqual((await findingsOf(project, run)).map((each) => each.status), ['open']);
  });
  await t.test('a Worker that changes nothing when sent back does not get the run through', () => {
    const api = worker('api', 'mkdir -p api; echo 1 > api/version');
    const run = exits(1, project.run({ task: 'Ignore', max_rounds: 1, tasks: [api, reviewer(finding('P1'))] }));
    assert.equal(run.gates.review_complete.status, 'failed');
  });
  await t.test('with max_attempts: 1 there is none, and the owner can dismiss the finding with a reason', async () => {
    const run = exits(1, project.run({ task: 'Once', max_attempts: 1, tasks: [counting('api'), reviewer(finding('P1'))] }));
    assert.equal(taskOf(run, 'api').attempts, 1);
    const dismiss = (reason) => project.api('PATCH', `/runs/${run.id}/findings/F1`, { status: 'dismissed', reason });
    assert.equal((await dismiss('')).status, 400);
    assert.equal((await dismiss('The input is a constant')).status, 200);
    exits(0, project.agentd(['wait', run.id]));
    assert.match(project.agentd(['report', run.id]).stdout, /The input is a constant/);
  });
  await t.test('a P2 holds nothing', async () => {
    const run = exits(0, project.run({ task: 'Minor', tasks: [counting('api'), reviewer(finding('P2'))] }));
    assert.equal(taskOf(run, 'api').attempts, 1);
    assert.deepEqual((await findingsOf(project, run)).map((each) => [each.severity, each.file, each.line, each.status]), [['P2', 'api/version', 1, 'open']]);
  });
  await t.test("a failed check of the run sends back the only Worker, with the check's output", () => {
    const api = worker('api', `cat > ${signals.path('prompt')}; mkdir -p api; echo $AGENTD_ATTEMPT > api/version`);
    const run = exits(0, project.run({ task: 'Check', verify: ['echo saw-$(cat api/version); ! grep -q 1 api/version'], tasks: [api] }));
    assert.equal(taskOf(run, 'api').attempts, 2);
    assert.match(signals.read('prompt'), /saw-1/);
  });
  await t.test("among several it sends back none, until the owner's retry names one and reruns its descendants", () => {
    const tasks = [counting('api'), counting('web'), counting('docs', { dependencies: ['api'] })];
    const run = exits(3, project.run({ task: 'Whose', verify: ['! grep -q 1 api/version'], tasks }));
    assert.deepEqual(byTask(run, 'attempts'), { api: 1, web: 1, docs: 1 });
    const retried = exits(0, project.agentd(['retry', `${run.id}/api`, '--json']));
    assert.deepEqual(byTask(retried, 'attempts'), { api: 2, web: 1, docs: 2 });
    project.git('merge-base', '--is-ancestor', run.tip, retried.tip);
  });
  await t.test('verdicts lapse to pending when the tree changes', async () => {
    const run = exits(0, project.run({ task: 'Lapse', verify: ['true'], tasks: [counting('api'), reviewer('true')] }));
    await project.api('POST', `/runs/${run.id}/tasks`, worker('web'));
    await project.api('POST', `/runs/${run.id}/tasks`, worker('slow', `${signals.sending('slow')}; ${signals.awaiting('go')}`, { dependencies: ['web'] }));
    await signals.received('slow');
    const { gates } = project.agentd(['status', run.id, '--json']).json;
    signals.send('go');
    assert.deepEqual([gates.review_complete.status, gates.verify_complete.status, gates.final_delivery.status], ['pending', 'pending', 'pending']);
    const done = exits(0, project.agentd(['wait', run.id, '--json']));
    assert.equal((await attemptsOf(project, run, 'review')).at(-1).start_commit, done.tip);
  });
});

test('a waiver needs a reason, shows in the report and lapses with its tree', (t) => {
  const project = new Project(t);
  const tasks = [counting('api', { verify: ['test -e api/version'] }), reviewer(finding('P3'))];
  exits(1, project.run({ task: 'Waive', max_attempts: 1, verify: ['exit 7', 'echo second'], tasks }));
  exits(2, project.agentd(['waive', 'verify_complete']));
  exits(2, project.agentd(['waive', 'verify_complete', '--reason', ' ']));
  exits(2, project.agentd(['waive', 'verify', '--reason', 'Flaky']));
  exits(2, project.agentd(['waive', 'verify_complete', 'r1', '--run', 'r2', '--reason', 'Flaky']));
  const waived = exits(0, project.agentd(['waive', 'verify_complete', 'r1', '--run', 'r1', '--reason', 'Broken upstream', '--json']));
  assert.deepEqual([waived.status, gatesOf(waived).verify_complete], ['completed', 'passed reported']);

  const report = exits(0, project.agentd(['report', '--json']));
  assert.deepEqual(report.changed_files.map((file) => [file.path, file.kind, file.tasks]), [['api/version', 'added', ['api']]]);
  assert.deepEqual(report.checks.map((check) => [check.command, check.status]),
    [['exit 7', 'failed'], ['echo second', 'not_run'], ['test -e api/version', 'passed']]);
  for (const text of ['api/version', 'exit 7', 'echo second', 'Unchecked input', 'Broken upstream']) assert.ok(report.markdown.includes(text), text);

  const retried = exits(1, project.agentd(['retry', 'r1/api', '--json']));
  assert.equal(retried.gates.verify_complete.status, 'failed');
});

test('waiving every gate still lands nothing that broke the audit', (t) => {
  const project = new Project(t);
  const run = exits(1, project.run({ task: 'Stray', max_attempts: 1, verify: ['true'], tasks: [worker('api'), worker('web', 'echo x > stray')] }));
  exits(0, project.agentd(['waive', 'final_delivery', '--reason', 'The API alone will do']));
  exits(0, project.agentd(['land']));
  assert.equal(project.git('diff', '--name-only', run.base, 'main'), 'api/new.txt');
});

test('a new run inherits nothing from an old one', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const old = exits(0, project.run({ task: 'Same', verify: ['true'], tasks: [counting('api'), reviewer(finding('P2'))] }));
  const assertFresh = async () => {
    const api = worker('api', `ls > ${signals.path('listing')}; false`);
    const run = exits(1, project.run({ task: 'Same', verify: ['false'], max_attempts: 1, tasks: [api, reviewer('true')] }));
    assert.notEqual(run.branch, old.branch);
    assert.equal(signals.read('listing'), 'README.md');
    assert.deepEqual(byTask(run, 'attempts'), { api: 1, review: 0 });
    assert.deepEqual([run.gates.review_complete.status, run.gates.verify_complete.status].filter((status) => status === 'passed'), []);
    assert.deepEqual(await findingsOf(project, run), []);
    assert.deepEqual(changedBy(project, run), []);
    assert.equal(project.git('rev-parse', old.branch), old.tip);
  };
  await t.test('in the same store', assertFresh);
  await t.test('after the state folder was deleted', async () => {
    exits(0, project.agentd(['stop']));
    fs.rmSync(project.path('.codex-multi-agent'), { recursive: true });
    project.connect();
    await assertFresh();
  });
  await t.test('after the old one was deleted', async () => {
    const { id } = project.agentd(['status', '--json']).json;
    exits(0, project.agentd(['delete', id]));
    exits(2, project.agentd(['status', id]));
    await assertFresh();
    assert.notEqual(project.agentd(['status', '--json']).json.id, id);
  });
});
