// Replaying runs and bundles. The model is scripted, and switched off for the replays.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { heldReply } from './support/chat.mjs';
import { Project, until } from './support/project.mjs';
import { agentd, altered, codingRun, conversation, diverged, exported, outcomeOfChat, replayed, switchOff } from './support/replays.mjs';
import { Signals, attemptsOf, byTask, exits, reporting, worker } from './support/runs.mjs';

test('a parallel coding run', async (t) => {
  let signals;
  const check = (project) => `test ! -e ${(signals = new Signals(project)).path('broken')}`;
  const { project, provider, configure, run } = await codingRun(t, { check });
  const bundle = await exported(project, run.id);

  await t.test('diverges where the agent has other instructions now', async () => {
    configure({ instructions: 'Keep files long.' });
    const { subject, printed } = await diverged(project, run.id);
    assert.equal(subject, 'prompt');
    assert.match(printed, /- Keep files short\.\n +\+ Keep files long\./);
    configure({ instructions: 'Keep files short.' });
  });

  await t.test('is repeated without asking the model, and leaves no note or cost', async () => {
    const traces = async () => [provider.requests.length, (await project.api('GET', '/memory')).body, (await project.api('GET', '/usage')).body];
    const before = await traces();
    const again = await replayed(project, run.id);
    assert.deepEqual([again.tree, byTask(again, 'attempts')], [run.tree, byTask(run, 'attempts')]);
    assert.equal((await replayed(project, again.id)).tree, run.tree);
    assert.deepEqual(await traces(), before);
    assert.equal(project.git('status', '--short'), '');
    assert.match((await agentd(project, 'retry', `${again.id}/api`)).stderr, /is a replay/);
  });

  await t.test('is repeated from its bundle in an unrelated repository with no settings', async (subtest) => {
    const elsewhere = new Project(subtest, { files: { 'other.txt': 'other\n' } });
    const again = await replayed(elsewhere, bundle);
    assert.deepEqual([again.tree, again.replay.from_bundle], [run.tree, true]);
    assert.equal(elsewhere.git('show', `${again.branch}:api/a.txt`), 'two');
    elsewhere.git('fsck', '--strict');
  });

  await t.test('diverges if its recording was altered, whether or not the digests fit', async () => {
    const state = ['state.final.json'];
    const cases = [
      [altered(bundle, state, 'Wrote w.txt', 'Wrote x.txt', { reseal: false }), 'recording', /state\.final\.json/],
      [altered(bundle, state, 'Noted the time', 'Noted the date'), 'recording', /noise, attempt 1/],
      [altered(bundle, [...state, 'events.jsonl'], String.raw`"web\\n`, String.raw`"bew\\n`), 'request', /web, attempt 1/],
      [altered(bundle, ['run/opening.json'], 'Write the web part', 'Write the whole web'), 'prompt', /- Write the web part\n +\+ Write the whole web/],
      [altered(bundle, ['run/attempts/noise/1/prompt.md'], 'Four parts', 'Five parts'), 'prompt', /noise, attempt 1/],
      [altered(bundle, ['events.jsonl'], '"attempt.ended"', '"attempt.progress"'), 'schedule', /did not start/],
    ];
    for (const [copy, expected, words] of cases) {
      const { subject, printed } = await diverged(project, copy);
      assert.equal(subject, expected, printed);
      assert.match(printed, words);
    }
  });

  await t.test('is refused if its bundle names what is no task or tree', async () => {
    const faults = [['"id":"web"', '"id":"../../web"'], ['"id":"web"', '"id":"api"'], ['["api","web"', '["review","web"'], ['["api","web"', '["nobody","web"'], [run.base, '--output=x'], ['"cards":[', '"cards":[7,']];
    for (const [before, after] of faults) {
      const refusal = await agentd(project, 'replay', altered(bundle, ['run/opening.json'], before, after));
      exits(2, refusal);
      assert.match(refusal.stderr, /the recording cannot be used/);
    }
  });

  await t.test('diverges at a check that fails now', async () => {
    signals.send('broken');
    const { subject, actual } = await diverged(project, run.id);
    assert.equal(subject, 'checks');
    assert.match(actual, /broken` exited with 1/);
  });
});

test('a conversation is repeated with its files, and remembers nothing', async (t) => {
  const { project, provider, run } = await conversation(t);
  const expected = await outcomeOfChat(project, run);
  const bundle = await exported(project, run);
  const memory = path.join(project.home, '.config/agentd/agents');
  fs.rmSync(memory, { recursive: true });
  switchOff(project, provider);

  const again = await replayed(project, run);
  assert.deepEqual(await outcomeOfChat(project, again.id), expected);
  assert.equal(fs.existsSync(memory), false);
  assert.equal((await project.api('POST', `/conversations/${again.id}/messages`, { text: 'More' })).body.code, 'run_is_replay');

  const elsewhere = new Project(t);
  assert.deepEqual(await outcomeOfChat(elsewhere, (await replayed(elsewhere, bundle)).id), expected);
  const { subject, printed } = await diverged(elsewhere, altered(bundle, ['state.final.json', 'events.jsonl'], 'cat notes.txt', 'cat notes.txt notes.txt'));
  assert.equal(subject, 'request', printed);
});

test('compaction, a note, a cancelled turn and a failed one are repeated', async (t) => {
  const [noted, cancelled] = [heldReply('Wait'), heldReply('Never')];
  const planned = [noted, { text: 'Heard the note.' }, cancelled, { fault: 'unauthorized' }];
  const script = ({ tools }) => (tools.length === 0 ? { text: 'A summary.' } : planned.shift() ?? { text: 'word '.repeat(1500) });
  const { project, provider, post, outcome, say } = await chatProject(t, { script, model: { context_window: 8000 } });
  const first = await post('One');
  await until(() => provider.requests.length === 1);
  await project.api('POST', `/runs/${first.run}/tasks/t1/notes`, { text: 'Be brief' });
  noted.release();
  assert.equal((await outcome(first)).reply, 'Heard the note.');
  const second = await post('Two');
  await until(() => provider.requests.length === 3);
  await project.api('POST', `/conversations/${first.run}/cancel`);
  assert.deepEqual([(await outcome(second)).status, (await say('Three')).status], ['cancelled', 'failed']);
  cancelled.release();
  const roles = [];
  for (let turn = 0; turn < 5; ++turn) roles.push(...(await say('More')).messages.map(({ role }) => role));
  assert.ok(roles.includes('summary'), roles.join());
  switchOff(project, provider);

  await replayed(project, first.run);
});

test("the owner's retry, edit, added task, dismissal and waiver are repeated", async (t) => {
  const project = new Project(t);
  const finding = { severity: 'P1', title: 'Too plain', file: 'a/new.txt' };
  const wait = () => project.agentd(['wait', 'r1']);
  const call = async (method, route, body) => {
    const reply = await project.api(method, `/runs/r1${route}`, body);
    assert.ok(reply.status < 300, JSON.stringify(reply.body));
    wait();
  };
  exits(1, project.run({
    task: 'Steered',
    max_attempts: 1,
    verify: ['false'],
    tasks: [
      worker('a', 'grep -q please && mkdir a && echo a > a/new.txt'),
      worker('stray', 'mkdir -p stray; echo s > stray/s; test $AGENTD_ATTEMPT = 2 || { echo KEY=1 > .env; echo x > README.md; }'),
      { id: 'review', role: 'Reviewer', command: reporting({ status: 'completed', findings: [finding] }), dependencies: ['a'] },
    ],
  }));
  await call('POST', '/tasks/a/retry', { note: 'please' });
  await call('POST', '/tasks/stray/retry');
  await call('POST', '/tasks/a/edit', { summary: 'Mine', patch: '--- a/a/new.txt\n+++ b/a/new.txt\n@@ -1 +1 @@\n-a\n+edited\n' });
  await call('POST', '/tasks', worker('late'));
  await call('PATCH', '/findings/F1', { status: 'dismissed', reason: 'Plain is fine' });
  await call('POST', '/waive', { gate: 'verify_complete', reason: 'It always fails' });
  const run = exits(0, project.agentd(['status', 'r1', '--json']));
  assert.equal(run.status, 'completed');

  const again = await replayed(project, 'r1');
  assert.deepEqual([again.status, again.tree, again.gates.verify_complete.waived], ['completed', run.tree, true]);
  assert.equal(project.git('show', `${again.branch}:a/new.txt`), 'edited');
});

test('a scope request is decided between the same two tool calls', async (t) => {
  const write = calling('write_file', { path: 'docs/d.txt', content: 'd\n' });
  const script = replies(write, calling('request_scope', { paths: ['docs/**'], reason: 'For the docs', wait: 50 }), write, { text: 'Done.' });
  const { project, provider, runWith } = await chatProject(t, { script });
  const running = runWith({ task: 'Docs', tasks: [{ id: 'api', objective: 'Write', allowed_paths: ['api/**'] }] });
  await until(() => provider.requests.length === 2);
  await until(async () => (await project.api('POST', '/runs/r1/approvals/A001/approve')).status === 200);
  exits(0, await running);
  switchOff(project, provider);

  assert.equal(project.git('show', `${(await replayed(project, 'r1')).branch}:docs/d.txt`), 'd');
});

test('noise in ignored files is no divergence, and a command that fails now is named', async (t) => {
  const script = replies(
    () => calling('exec', { command: `mkdir a build; echo a > a/a; date +%N > build/log; touch build/$(date +%N); test ! -e ${signals.path('broken')}` }),
    calling('read_file', { path: 'build/log' }),
    calling('list_dir', { path: 'build' }),
    { text: 'Done.' },
  );
  const { project, runWith } = await chatProject(t, { script, files: { '.gitignore': 'build\n' } });
  const signals = new Signals(project);
  exits(0, await runWith({ task: 'Build', tasks: [{ id: 'a', objective: 'Write', allowed_paths: ['a/**'] }] }));
  assert.deepEqual((await replayed(project, 'r1')).warnings, []);
  signals.send('broken');
  assert.match((await agentd(project, 'replay', 'r1')).stderr, /a, attempt 1: `mkdir a build.*` failed, but succeeded in the original/);
});

test('a thread is repeated with its later questions, also without the run that it is about', async (t) => {
  const script = replies(calling('read_file', { path: 'a/new.txt' }), { text: 'It says a.' }, { text: 'Nothing else.' });
  const { project, provider, runWith } = await chatProject(t, { script });
  exits(0, await runWith({ task: 'Write', tasks: [worker('a')] }));
  exits(0, await agentd(project, 'thread', 'r1', 'What does it say?'));
  exits(0, await agentd(project, 'thread', 'r2', 'And what else?'));
  const bundle = await exported(project, 'r2');
  switchOff(project, provider);

  const elsewhere = new Project(t);
  for (const [place, what] of [[project, 'r2'], [elsewhere, bundle]]) {
    const { id } = await replayed(place, what);
    assert.deepEqual((await place.api('GET', `/threads/${id}`)).body.questions.map(({ answer }) => answer), ['It says a.', 'Nothing else.']);
    assert.equal((await place.api('POST', `/threads/${id}/questions`, { text: 'More' })).body.code, 'run_is_replay');
  }
  assert.deepEqual((await project.api('GET', '/runs/r1/threads')).body.items.map(({ id }) => id), ['r2']);
  assert.match((await agentd(elsewhere, 'replay', bundle, '--from', 'q2')).stderr, /cannot go on live/);
  assert.equal((await diverged(elsewhere, altered(bundle, ['run/opening.json'], 'What does it say', 'What is it'))).subject, 'prompt');
});

test('a budget is reached, and raised, where it was', async (t) => {
  const script = ({ messages }) => ({
    ...(messages.at(-1).role === 'tool' ? { text: 'Done.' } : calling('write_file', { path: 'a/a.txt', content: 'a\n' })),
    usage: { input: 100, output: 20 },
  });
  const { project, provider, runWith } = await chatProject(t, { script });
  exits(3, await runWith({ task: 'Dear', budget: { tokens: 100 }, tasks: [{ id: 'a', objective: 'Write', allowed_paths: ['a/**'] }] }));
  await project.api('POST', '/runs/r1/approvals/A001/approve', { budget: { tokens: 10_000 } });
  exits(0, await agentd(project, 'wait', 'r1'));
  switchOff(project, provider);

  assert.equal((await replayed(project, 'r1')).status, 'completed');
});

test("an outside agent's claims are repeated, and a cancelled run stays cancelled", async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  exits(0, project.run({
    task: 'Attached',
    agent: 'none',
    tasks: [
      { id: 'api', objective: 'Write', allowed_paths: ['api/**'], verify: ['test -e api/a.txt'] },
      { id: 'look', role: 'Explorer', objective: 'Look' },
      worker('slow', `mkdir slow; echo half > slow/s; ${signals.sending('started')}; ${signals.awaiting('never')}`),
    ],
  }, '--detach'));
  const { body: claim } = await project.api('POST', '/runs/r1/tasks/api/claim');
  project.write({ [path.join(claim.folder, 'api/a.txt')]: 'a\n' });
  await project.api('POST', '/runs/r1/tasks/api/result', { lease: claim.lease, result: { status: 'completed', summary: 'Wrote it' } });
  await project.api('POST', '/runs/r1/tasks/look/result', { result: { status: 'completed', summary: 'Looked' } });
  await signals.received('started');
  assert.match((await agentd(project, 'replay', 'r1')).stderr, /r1 cannot be replayed: it has not ended/);
  project.agentd(['cancel', 'r1']);
  project.agentd(['wait', 'r1']);

  const again = await replayed(project, 'r1');
  assert.deepEqual([again.status, byTask(again, 'status')], ['cancelled', { api: 'completed', look: 'completed', slow: 'cancelled' }]);
  assert.equal(project.git('show', `refs/agentd/${again.id}/attempts/slow/1:slow/s`), 'half');
});

test('--from replays what came before a task, and goes on live', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const stamp = (id, more) => worker(id, `mkdir ${id}; date +%N > ${id}/now; ${signals.sending(id)}`, more);
  const beside = worker('beside', `mkdir beside; date +%N > beside/now; ${signals.awaiting('second')}`);
  const run = exits(0, project.run({ task: 'Stamps', tasks: [stamp('first'), stamp('second', { dependencies: ['first'] }), beside] }));

  const again = exits(0, project.agentd(['replay', '--from', 'second', '--json']));
  assert.deepEqual([again.status, again.replay.status], ['completed', 'live']);
  assert.equal(project.git('diff', '--name-only', run.tip, again.tip), 'second/now');
  assert.match(project.agentd(['replay', 'r1', '--from', 'secnod']).stderr, /did you mean "second"/);
});

test('a crash of the original is repeated, and one of the replay is survived', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const crash = async () => {
    const { pid } = JSON.parse(project.read('.codex-multi-agent/daemon.json'));
    process.kill(pid, 'SIGKILL');
    project.daemon = undefined;
    await until(() => !fs.existsSync(`/proc/${pid}/fd/0`));
  };
  const check = `test ! -e ${signals.path('hold')} || { ${signals.sending('checking')}; ${signals.awaiting('go')}; }`;
  exits(0, project.run({
    task: 'Crash',
    tasks: [worker('a', `mkdir -p a; echo $AGENTD_ATTEMPT >> a/n; test $AGENTD_ATTEMPT = 2 || { ${signals.sending('started')}; ${signals.awaiting('never')}; }`, { verify: [check] })],
  }, '--detach'));
  await signals.received('started');
  await crash();
  const run = exits(0, project.agentd(['wait', 'r1', '--json']));

  signals.send('hold');
  assert.equal((await project.api('POST', '/runs/r1/replay')).status, 201);
  await signals.received('checking');
  await crash();
  signals.send('go');
  const { body: again } = await project.api('GET', '/runs/r2/wait?timeout=120');
  assert.deepEqual([again.replay.status, again.tree], ['identical', run.tree]);
  assert.deepEqual((await attemptsOf(project, again, 'a')).map(({ status }) => status), ['interrupted', 'completed']);
});

test('a replay can be cancelled, sends no notice, and is not misled by the masking of secrets', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  project.env.DB_PASSWORD = 'development-database';
  project.configure({ notify: `echo $AGENTD_RUN >> ${signals.path('notices')}` });
  const check = `test ! -e ${signals.path('hold')} || { ${signals.sending('checking')}; ${signals.awaiting('never')}; }`;
  const definition = { task: 'Store', verify: [check, 'grep -F development-database a/db'], tasks: [worker('a', 'mkdir a; echo development-database > a/db')] };
  exits(0, project.run(definition));
  await replayed(project, 'r1');
  assert.match((await diverged(project, path.join(await exported(project, 'r1'), 'trace.json'))).reason, /secrets were hidden/);
  exits(0, project.run(definition));
  await until(() => signals.has('notices') && signals.read('notices').endsWith('r4'));
  assert.equal(signals.read('notices'), 'r1\nr4');

  signals.send('hold');
  const replaying = diverged(project, 'r1');
  await signals.received('checking');
  exits(0, await agentd(project, 'cancel', 'r5'));
  assert.equal((await replaying).subject, 'cancelled');
});

test('a bundle gets none of the secret files that it asks for', async (t) => {
  const project = new Project(t, { files: { '.gitignore': '.env\n', '.env': 'A=1\n' } });
  exits(0, project.run({ task: 'Copy', copy: ['.env'], verify: ['test -e .env'], tasks: [worker('a')] }));
  await replayed(project, 'r1');
  assert.equal((await diverged(project, await exported(project, 'r1'))).subject, 'checks');
});

test('what cannot be replayed is refused with the reason', async (t) => {
  const project = new Project(t);
  exits(0, project.run({ task: 'Old', tasks: [worker('a')] }));
  fs.rmSync(project.path('.codex-multi-agent/runs/r1/opening.json'));
  project.run({ task: 'Shared', workspace: 'checkout', tasks: [worker('b')] });
  for (const [what, reason] of [['r1', /an earlier release/], ['r2', /shared your checkout/], ['r9', /r9/], ['nowhere', /neither a run/], ['.', /bundle/]]) {
    const refusal = project.agentd(['replay', what]);
    exits(2, refusal);
    assert.match(refusal.stderr, reason);
  }
  assert.equal((await project.api('GET', '/runs')).body.items.length, 2);
});
