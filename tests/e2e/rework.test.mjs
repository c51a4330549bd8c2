// Failures that agentd cannot hand to a Worker by itself, and what Reviewers are told.
import assert from 'node:assert/strict';
import test from 'node:test';
import { byTask, changedBy, exits, reporting, taskOf, worker } from './support/runs.mjs';
import { card, codex, get, historyOf, keepingPrompt, question, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);

test('a check that fails on the base too is asked about before any rework', async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const mendsLate = worker('api', `${keepingPrompt(signals)}; ${working}; [ $AGENTD_ATTEMPT = 1 ] || touch api/mended`);
  const definition = { task: 'Broken before', verify: 'test -f api/mended', tasks: [mendsLate] };

  await t.test('approving sends the Worker back, with the note', async () => {
    const run = exits(3, project.run(definition));
    assert.deepEqual([taskOf(run, 'api').attempts, run.base_checks.map((check) => check.status)], [1, ['failed']]);
    const asked = await question(project);
    assert.deepEqual([asked.kind, asked.code], ['blocker', 'fails_on_base']);
    for (const text of [asked.summary, run.reason]) assert.match(text, /base/);
    project.agentd(['stop']);
    exits(0, project.agentd(['approve', asked.id, '--note', 'Mend the old test too']));
    assert.equal(taskOf(exits(0, wait(project)), 'api').attempts, 2);
    assert.match(promptOf('api', 2), /Mend the old test too/);
  });
  await t.test('denying fails the run, and spends nothing', async () => {
    exits(3, project.run(definition));
    exits(0, project.agentd(['deny', (await question(project)).id]));
    assert.equal(taskOf(exits(1, wait(project)), 'api').attempts, 1);
  });
  await t.test('waiving the gate withdraws the question', async () => {
    const { id } = exits(3, project.run(definition));
    exits(0, project.agentd(['waive', 'verify_complete', '--run', id, '--reason', 'It was broken before']));
    exits(0, wait(project));
    assert.deepEqual((await get(project, `/runs/${id}/approvals`)).items.map((item) => item.status), ['withdrawn']);
  });
  await t.test('one that passes on the base goes back without a question', async () => {
    const breaks = worker('api', `${working}; [ $AGENTD_ATTEMPT = 1 ] && touch api/bug || rm api/bug`);
    const run = exits(0, project.run({ task: 'Broken now', verify: '! test -f api/bug', tasks: [breaks] }));
    assert.deepEqual([run.rounds, (await get(project, `/runs/${run.id}/approvals`)).items], [1, []]);
  });
});

test('a failure that nobody owns becomes a question, and the answer names the Worker', async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const breaks = worker('web', `${keepingPrompt(signals)}; ${working}; [ $AGENTD_ATTEMPT = 1 ] && touch web/bug || rm web/bug`);
  const tasks = [worker('api', working), breaks];

  await t.test('a failed check among several Workers', async () => {
    exits(3, project.run({ task: 'Whose', verify: 'if test -f web/bug; then echo found-$((1+1)); exit 1; fi', tasks }));
    const asked = await question(project);
    assert.deepEqual([asked.code, asked.choices], ['unowned_failure', ['api', 'web']]);
    assert.match(asked.detail, /found-2/);
    for (const flags of [[], ['--worker', 'nobody']]) {
      const refused = project.agentd(['approve', asked.id, ...flags]);
      assert.equal(refused.status, 2);
      assert.match(refused.stderr, /api, web/);
    }
    exits(0, project.agentd(['approve', asked.id, '--worker', 'web']));
    assert.deepEqual(byTask(exits(0, wait(project)), 'attempts'), { api: 1, web: 2 });
    assert.match(promptOf('web', 2), /found-2/);
  });
  await t.test("a P1 on a file in no Worker's scope", async () => {
    const findings = [{ severity: 'P1', title: 'The manual is now wrong', file: 'README.md' }];
    const review = { id: 'review', role: 'Reviewer', dependencies: ['api', 'web'], command: `! test -f web/bug || ${reporting({ summary: 'No', findings })}` };
    exits(3, project.run({ task: 'Whose', tasks: [...tasks, review] }));
    const asked = await question(project);
    assert.equal(asked.code, 'unowned_failure');
    exits(0, project.agentd(['approve', asked.id, '--worker', 'web']));
    assert.deepEqual(byTask(exits(0, wait(project)), 'attempts'), { api: 1, web: 2, review: 2 });
    assert.match(promptOf('web', 2), /The manual is now wrong/);
  });
});

test("a blocker becomes a question, and the answer reaches the task's next attempt", async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const blocked = reporting({ status: 'blocked', summary: 'Stuck', blockers: ['Which database?'] });
  const tasks = [worker('api', `${keepingPrompt(signals)}; ${working}; [ $AGENTD_ATTEMPT = 2 ] || ${blocked}`), worker('after', working, { dependencies: ['api'] }), worker('free')];
  assert.equal(taskOf(exits(3, project.run({ task: 'Ask', tasks })), 'free').status, 'completed');
  const asked = await question(project);
  assert.deepEqual([asked.kind, asked.code, asked.task_id], ['blocker', 'task_blocked', 'api']);
  assert.match(project.agentd(['approvals']).stdout, /Which database\?/);
  exits(0, project.agentd(['approve', asked.id, '--note', 'Use SQLite']));
  assert.deepEqual(changedBy(project, exits(0, wait(project))), ['after/work', 'api/work', 'free/new.txt']);
  assert.equal(project.git('show', 'agentd/r1:api/work'), '1\n2');
  assert.match(promptOf('api', 2), /Use SQLite/);

  exits(3, project.run({ task: 'Ask again', tasks: [worker('api', blocked)] }));
  exits(0, project.agentd(['retry', 'api', '--detach']));
  exits(3, wait(project));
  assert.deepEqual((await get(project, '/runs/r2/approvals')).items.map((item) => item.status), ['withdrawn', 'pending']);
});

test('a merge conflict that its attempts do not solve becomes a question', async (t) => {
  const { project, signals } = supervise(t, undefined, { 'api/a.txt': 'start\n' });
  const command = `echo agent > api/a.txt; echo > ${signals.path('up')}$AGENTD_ATTEMPT; ${signals.awaiting('go$AGENTD_ATTEMPT')}`;
  exits(0, project.run({ task: 'Clash', workspace: 'checkout', max_attempts: 2, tasks: [worker('api', command)] }, '--detach'));
  for (const attempt of [1, 2]) {
    await signals.received(`up${attempt}`);
    project.write({ 'api/a.txt': `user ${attempt}\n` });
    signals.send(`go${attempt}`);
  }
  exits(3, wait(project));
  const asked = await question(project);
  assert.equal(asked.code, 'merge_conflict');
  assert.match(asked.summary, /api\/a\.txt/);
  assert.equal(project.read('api/a.txt'), 'user 2\n');

  signals.send('go3');
  exits(0, project.agentd(['approve', asked.id]));
  wait(project);
  assert.deepEqual([await historyOf(project, 'api', 'status'), project.read('api/a.txt')], [['failed', 'failed', 'completed'], 'agent\n']);
});

test('`reproduce` must fail on the base and pass on the result', async (t) => {
  const { project, signals } = supervise(t, undefined, { 'api/bug': '' });
  const fix = (reproduce, command, more) => project.run({ task: 'Fix', mode: 'fix', reproduce, tasks: [worker('api', command)], ...more });

  await t.test('if it passes on the base, no agent starts', () => {
    const run = exits(1, fix('true', signals.sending('started')));
    assert.match(run.reason, /base/);
    assert.deepEqual([taskOf(run, 'api').attempts, signals.has('started')], [0, false]);
  });
  await t.test('a program that is missing reproduces nothing', () => {
    const { status } = fix('no-such-program', signals.sending('started'), { max_attempts: 1 });
    assert.deepEqual([status === 0, signals.has('started')], [false, false]);
  });
  await t.test('if it still fails, nothing is delivered', () => {
    assert.equal(exits(1, fix('! test -f api/bug', working, { max_attempts: 1 })).gates.verify_complete.status, 'failed');
  });
  await t.test('its failure on the base is expected, so rework asks nothing', () => {
    const run = exits(0, fix('! test -f api/bug', `${working}; [ $AGENTD_ATTEMPT = 1 ] || rm api/bug`));
    assert.deepEqual([taskOf(run, 'api').attempts, run.gates.verify_complete.basis], [2, 'observed']);
    assert.match(project.agentd(['report']).stdout, /base commit\s+- `! test -f api\/bug`: \*\*failed/);
  });
  await t.test('it is refused in another mode', () => {
    const refused = fix('false', working, { mode: 'implement' });
    assert.equal(refused.status, 2);
    assert.match(refused.stderr, /reproduce.*fix/);
  });
});

test('the report points out deleted test files, and no others', (t) => {
  const tests = ['api/a.test.js', 'api/test_b.py', 'api/tests/c.rs', 'api/d_test.go'];
  const { project } = supervise(t, undefined, Object.fromEntries([...tests, 'api/contest.js', 'api/kept.test.js'].map((name) => [name, `${name}\n`])));
  exits(0, project.run({ task: 'Tidy', tasks: [worker('api', `rm ${tests.join(' ')} api/contest.js; echo more >> api/kept.test.js`)] }));
  const [pointer] = project.agentd(['report']).stdout.match(/^.*(deleted.*test file|test files?.*deleted).*$/im) ?? assert.fail('the report has no such line');
  assert.deepEqual(pointer.match(/api\/[\w/.]+\w/g).sort(), tests.sort());
});

test('a Reviewer gets the diff, the files and its open findings', async (t) => {
  const findings = [{ severity: 'P1', title: 'The answer is off by one', file: 'api/answer', line: 1 }];
  const { project, promptOf } = supervise(t, () => ({
    agents: { critic: { script: `[ $AGENTD_ATTEMPT = 1 ] && ${reporting({ summary: 'No', findings })} || ${reporting({ summary: 'Yes', resolved_findings: ['F1'] })}; ${codex.ends()}` } },
  }));
  const tasks = [worker('api', 'mkdir -p api; echo answer-$((40 + AGENTD_ATTEMPT)) > api/answer'), card('review', 'critic', { role: 'Reviewer', allowed_paths: [], dependencies: ['api'] })];
  exits(0, project.run({ task: 'Answer', tasks }));
  assert.match(promptOf('review', 1), /api\/answer[^]*^ *\+answer-41$/m);
  assert.doesNotMatch(promptOf('review', 1), /off by one/);
  assert.match(promptOf('review', 2), /^ *\+answer-42$/m);
  assert.match(promptOf('review', 2), /F1.*The answer is off by one/);
});
