// Comparing two runs. The model is scripted.
import assert from 'node:assert/strict';
import test from 'node:test';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { Project } from './support/project.mjs';
import { Signals, exits, reporting, worker } from './support/runs.mjs';
import { card } from './support/supervision.mjs';

const compare = (project, ...args) => project.agentd(['diff-runs', ...args]);
const differing = (rows) => rows.filter(({ same }) => !same).map(({ subject }) => subject);

test('two runs that do the same are identical, whatever their ids and times', (t) => {
  const project = new Project(t);
  const definition = { task: 'Two', verify: ['true'], tasks: [worker('api'), worker('web', `${reporting({ status: 'completed', summary: 'Done' })}; mkdir web; echo w > web/w`, { dependencies: ['api'] })] };
  exits(0, project.run(definition));
  exits(0, project.run(definition));

  const comparison = exits(0, compare(project, 'r1', 'r2', '--json'));
  assert.deepEqual([comparison.identical, comparison.first_divergence, comparison.files], [true, null, []]);
  assert.match(compare(project, 'r1', 'r2').stdout, /r1 and r2 did the same[^!]*time /);
  assert.match(compare(project, 'r1', 'r2', '--all').stdout, /web #1 result +Done +Done/);
  assert.match(compare(project, 'r1', 'r9').stderr, /r9/);
  assert.equal(compare(project, 'r1').status, 2);
});

test('equal totals do not hide other content, and the earliest difference is named', (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const word = `$(test -e ${signals.path('second')} && echo two || echo one)`;
  const definition = {
    task: 'Words',
    verify: ['grep one late/word'],
    max_attempts: 1,
    tasks: [worker('late', 'mkdir late; cp early/word late/word', { dependencies: ['early'] }), worker('early', `mkdir early; echo ${word} > early/word`)],
  };
  exits(0, project.run(definition));
  signals.send('second');
  assert.notEqual(project.run(definition).status, 0);

  const comparison = exits(1, compare(project, 'r1', 'r2', '--json'));
  const { task, attempt, subject } = comparison.first_divergence;
  assert.deepEqual([task, attempt, subject], ['early', 1, 'tree']);
  assert.deepEqual(comparison.files.map(({ path }) => path), ['early/word', 'late/word']);
  assert.deepEqual(differing(comparison.rows), ['tree', 'checks', 'verify_complete', 'final_delivery', 'status']);
  assert.equal(comparison.totals.find(({ metric }) => metric === 'attempts').delta, 0);
  assert.match(compare(project, 'r1', 'r2').stdout, /first differ in early, attempt 1[^]*! run verify_complete +passed \(observed\) +failed/);
});

test('a changed card, a missing task and another base each count', (t) => {
  const project = new Project(t);
  const run = (...tasks) => exits(0, project.run({ task: 'Cards', verify: ['true'], tasks }));
  const first = (other) => exits(1, compare(project, 'r1', other, '--json')).first_divergence;
  run(worker('api', undefined, { objective: 'Add it' }));
  run(worker('api', undefined, { objective: 'Add \u001b[31mthat', title: 'Add it' }));
  run(worker('api', undefined, { objective: 'Add it' }), { id: 'look', role: 'Explorer', command: 'true' });
  project.write({ 'more.txt': 'more\n' });
  project.commit('More');
  run(worker('api', undefined, { objective: 'Add it' }));

  assert.deepEqual([first('r2').subject, first('r2').expected], ['card.objective', 'Add it']);
  assert.ok(!compare(project, 'r1', 'r2').stdout.includes('\u001b'));
  assert.equal(first('r3').reason, 'look: only in r3');
  assert.equal(first('r4').subject, 'base');
});

test('a risk that only one result names counts', (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const report = (risks) => reporting({ status: 'completed', summary: 'Looked', risks });
  const definition = { task: 'Look', tasks: [{ id: 'look', role: 'Explorer', command: `test -e ${signals.path('second')} && ${report(['It leaks'])} || ${report([])}` }] };
  exits(0, project.run(definition));
  signals.send('second');
  exits(0, project.run(definition));
  const { subject, actual } = exits(1, compare(project, 'r1', 'r2', '--json')).first_divergence;
  assert.deepEqual([subject, actual], ['risks', 'It leaks']);
});

test("an agent's steps are aligned around an added one", async (t) => {
  const write = calling('write_file', { path: 'api/a.txt', content: 'a\n' });
  const look = calling('read_file', { path: 'README.md' });
  const script = replies(write, { text: 'Due on 2027-01-05T10:00:00Z.' }, look, write, { text: 'Due on 2027-01-05T10:00:00Z.' }, write, { text: 'Due on 2027-01-06T10:00:00Z.' });
  const { project, runWith } = await chatProject(t, { script });
  for (let count = 0; count < 3; count += 1) assert.equal((await runWith({ task: 'Work', verify: ['true'], tasks: [card('api', 'builtin')] })).status, 0);

  const { tasks: [{ steps }], first_divergence: first, totals, files } = exits(1, compare(project, 'r1', 'r2', '--json'));
  assert.deepEqual(steps.map(({ same, left, right }) => [same, left?.kind, right.kind]), [
    [true, 'prompt', 'prompt'], [false, undefined, 'model'], [false, undefined, 'tool'], [true, 'model', 'model'], [true, 'tool', 'tool'], [true, 'model', 'model'],
  ]);
  assert.match(first.reason, /step 2 \(model mock\/scripted\) is only in r2/);
  assert.deepEqual([totals.find(({ metric }) => metric === 'tool_calls').delta, files], [1, []]);
  assert.match(exits(1, compare(project, 'r1', 'r3', '--json')).first_divergence.actual, /2027-01-06/);
});

test('conversations are compared turn by turn', async (t) => {
  const { project, open, say } = await chatProject(t, { script: replies({ text: 'Four' }, { text: 'Four' }, { text: 'Five' }) });
  for (let count = 0; count < 3; count += 1) await say('Two and two?', (await open()).id);
  exits(0, compare(project, 'r1', 'r2'));
  assert.match(compare(project, 'r1', 'r3').stdout, /- Four\n {2}\+ Five/);
});

test('conversations that say the same but leave other files differ', async (t) => {
  const stamp = () => [calling('exec', { command: 'date +%s%N > now.txt' }), { text: 'Noted' }];
  const { project, open, say } = await chatProject(t, { script: replies(...stamp(), ...stamp()) });
  for (let count = 0; count < 2; count += 1) await say('Note the time', (await open()).id);
  const { subject, actual } = exits(1, compare(project, 'r1', 'r2', '--json')).first_divergence;
  assert.deepEqual([subject, actual.split(' ')[0]], ['tree', 'now.txt']);
});
