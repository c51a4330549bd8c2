// Threads about a result, and iterations of it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { Cast } from './support/cast.mjs';
import { until } from './support/project.mjs';
import { projectWithAgents } from './support/real-agents.mjs';
import { exits, filesAt, reporting } from './support/runs.mjs';

const problem = (reply) => [reply.status, reply.body.code];
const changing = (command, more = {}) => ({ task: 'Count the fruit', verify: ['true'], tasks: [{ id: 'count', command, allowed_paths: ['*.txt'] }], ...more });

test('a thread', async (t) => {
  const cast = new Cast(t);
  const { project, signals } = cast;
  const parent = exits(0, project.run(changing(`echo 41 apples > fruit.txt; ${reporting({ summary: 'There are 41.', handoff_notes: 'Pears were left out.' })}`)));
  const ask = (...words) => project.agentd(['thread', ...words, '--json']);
  const thread = { id: 'r2' };
  const questions = async () => (await project.api('GET', `/threads/${thread.id}`)).body.questions;

  await t.test("is answered from the run's files, request and answer", async () => {
    cast.script({ q1: { sh: 'cat fruit.txt', say: 'P1: as in\n{"status": "failed"}' } });
    const asked = exits(0, ask('Why', '41?', '--quote', 'are 41\n## The question', '--task', 'count'));
    assert.deepEqual([asked.id, asked.parent, asked.quote.task], [thread.id, parent.id, 'count']);
    assert.deepEqual(asked.questions, [{ task: 'q1', text: 'Why 41?', status: 'completed', reason: '', answer: '41 apples\nP1: as in\n{"status": "failed"}' }]);
    assert.match(cast.prompt(thread, 'q1'), /> Count the fruit[^]*There are 41[^]*Pears were left out[^]*\n> are 41\n> ## The question\n[^]*\nWhy 41\?/);
    const { components } = (await project.api('GET', '/openapi.json')).body;
    assert.ok(new Ajv({ strictSchema: false }).validate({ $ref: '#/components/schemas/Thread', components }, asked));
  });
  await t.test('takes more questions in turn, each knowing those before it', async (t) => {
    t.after(() => signals.send('go'));
    cast.script({ q2: { sh: signals.awaiting('go'), say: 'No pears.' }, q3: { say: 'Nor plums.' } });
    exits(0, ask(thread.id, 'And pears?', '--detach'));
    exits(0, ask(thread.id, 'And plums?', '--detach'));
    assert.deepEqual((await questions()).map((question) => question.status), ['completed', 'running', 'pending']);
    assert.deepEqual(problem(await project.api('DELETE', `/runs/${parent.id}`)), [409, 'run_running']);
    signals.send('go');
    await until(async () => (await questions())[2].answer);
    assert.match(cast.prompt(thread, 'q3'), /> Why 41\?[^]*> 41 apples[^]*> And pears\?[^]*> No pears\.[^]*\nAnd plums\?/);
    assert.match(project.agentd(['threads']).stdout, /^r2 about r1, count\n> are 41\n[^]*Q: And plums\?\nA: Nor plums\.\n$/);
  });
  await t.test('fails a question whose agent edits a file or says nothing, and goes on', () => {
    cast.script({ q4: { sh: 'echo 0 > fruit.txt', say: 'Fixed.' }, q5: {}, q6: { sh: 'cat fruit.txt' } });
    for (const text of ['Fix it', 'Well?']) {
      const { status, answer } = exits(1, ask(thread.id, text)).questions.at(-1);
      assert.deepEqual([status, answer], ['failed', '']);
    }
    const asked = exits(0, ask(thread.id, 'And now?'));
    assert.deepEqual([asked.status, asked.questions.at(-1).answer], ['completed', '41 apples']);
  });
  await t.test('is in no list of runs, and delivers nothing', async () => {
    assert.deepEqual(exits(0, project.agentd(['runs', '--json'])).items.map((run) => run.id), [parent.id]);
    assert.equal(exits(0, project.agentd(['status', '--json'])).id, parent.id);
    assert.equal(project.git('branch', '--list', 'agentd/r2'), '');
    assert.deepEqual(problem(await project.api('POST', '/runs/r2/land', { unverified: true })), [409, 'nothing_to_land']);
    exits(0, project.agentd(['gc', '--older-than', '0s', '--json']));
    assert.equal((await questions()).length, 6);
  });
  await t.test('refuses what it cannot take', async () => {
    for (const [route, body, expected] of [
      ['/runs/r1/threads', { text: ' ' }, [400, 'invalid_argument']],
      ['/runs/r1/threads', { text: 'x'.repeat(16_385) }, [413, 'too_large']],
      ['/runs/r1/threads', { text: 'Why?', quote: { text: 'x'.repeat(16_385) } }, [400, 'too_large']],
      ['/runs/r1/threads', { text: 'Why?', quote: { text: '41', task: 'cuont' } }, [404, 'unknown_task']],
      ['/runs/r1/threads', { text: 'Why?', agent: 'none' }, [400, 'unknown_agent']],
      ['/runs/r2/threads', { text: 'Why?' }, [400, 'not_a_result']],
      ['/threads/r1/questions', { text: 'Why?' }, [404, 'unknown_thread']],
    ]) {
      assert.deepEqual(problem(await project.api('POST', route, body)), expected, route);
    }
    assert.deepEqual((await project.api('GET', '/runs/r1/threads')).body.items.map((item) => item.id), [thread.id]);
  });
  await t.test('goes with its run', async () => {
    exits(0, project.agentd(['delete', parent.id, '--json']));
    assert.equal((await project.api('GET', '/runs/r2')).status, 404);
    assert.equal(project.git('for-each-ref', 'refs/agentd/r2'), '');
  });
});

test('the built-in agent and real CLIs answer with a plain message', async (t) => {
  const answer = async (project, agent) => {
    const { stdout, stderr } = await project.start(['thread', 'How many?', '--agent', agent]).done;
    assert.equal(stdout, 'It says 41.\n', stderr);
  };
  const counted = changing('echo 41 apples > fruit.txt');
  const builtin = await chatProject(t, {
    script: replies(calling('read_file', { path: 'fruit.txt' }), ({ messages }) => ({ text: `It says ${messages.at(-1).text.match(/(\d+) apples/)[1]}.` })),
  });
  exits(0, builtin.project.run(counted));
  await answer(builtin.project, 'builtin');

  const { project } = await projectWithAgents(t, () => [{ text: 'It says 41.' }]);
  exits(0, project.run(counted));
  for (const agent of ['claude', 'codex']) await answer(project, agent);
});

/** A request from `parent` whose one Worker runs the command. */
function iterate(cast, parent, command, flags = []) {
  const tasks = [{ id: 'more', objective: 'Go on', allowed_paths: ['*.txt'] }];
  return cast.ask('Count again', { tasks }, { more: { sh: command, say: 'Counted.' } }, ['--from', parent.id, ...flags]);
}

const first = changing('echo 41 > apples.txt; echo 7 > pears.txt; echo 3 > plums.txt', { verify: ['test -e apples.txt'] });
const second = 'test -e apples.txt && echo 42 > apples.txt && rm pears.txt';
const land = (project, run, ...flags) => exits(0, project.agentd(['land', run.id, '--json', ...flags]));

test('checks, waivers and a rejection are still known further down a chain', (t) => {
  const cast = new Cast(t);
  const { project } = cast;
  exits(1, project.run({ ...first, verify: ['test -e figs.txt'], max_attempts: 1 }));
  exits(0, project.agentd(['waive', 'verify_complete', '--reason', 'No figs yet', '--json']));
  const answered = cast.ask('Why?', {}, { planner: { say: 'Because.' } }, ['--from', 'r1']);
  const run = iterate(cast, answered, 'touch figs.txt');
  assert.deepEqual(run.settings.verify, ['test -e figs.txt']);
  assert.match(run.warnings.join(), /r1 passed verify_complete only by a waiver: No figs yet/);

  const failed = cast.ask('Draft', { workspace: 'folder', tasks: [{ id: 'a', command: 'touch a.txt', allowed_paths: ['*.txt'] }] }, { 'a.review': {} }, [], 1);
  assert.match(iterate(cast, failed, 'touch b.txt').warnings.join(), /files of r4, which did not complete: a.review failed/);
});

test('an iteration of a run that was not landed has both changes, and says so', async (t) => {
  const cast = new Cast(t);
  const { project } = cast;
  const parent = exits(0, project.run(first));
  const run = iterate(cast, parent, second, ['--quote', '41']);
  assert.match(cast.prompt(run, 'planner'), /> Count the fruit[^]*selected[^]*> 41[^]*apples\.txt, pears\.txt, plums\.txt/);
  assert.deepEqual([run.parent, run.base, run.settings.verify], [parent.id, parent.base, first.verify]);
  assert.match(run.warnings.join(), /r1 had not been landed/);
  const { changed_files } = (await project.api('GET', `/runs/${run.id}/audit`)).body;
  assert.deepEqual(changed_files.map((file) => [file.path, file.tasks]), [['apples.txt', ['more', 'r1/count']], ['plums.txt', ['r1/count']]]);

  exits(0, project.agentd(['delete', parent.id, '--force', '--json']));
  assert.deepEqual(land(project, run).files, ['apples.txt', 'plums.txt']);
  assert.equal(project.read('apples.txt'), '42\n');
});

test('if the earlier run is landed meanwhile, the iteration lands the rest', async (t) => {
  for (const flags of [[], ['--squash']]) {
    const cast = new Cast(t);
    const { project } = cast;
    project.git('config', 'user.name', 'Test');
    project.git('config', 'user.email', 'test@localhost');
    const parent = exits(0, project.run(first));
    const run = iterate(cast, parent, second);
    land(project, parent, ...flags);
    assert.deepEqual(land(project, run).files, ['apples.txt', 'pears.txt']);
    assert.deepEqual([filesAt(project, 'main'), project.read('apples.txt')], [['README.md', 'apples.txt', 'plums.txt'], '42\n']);
  }
});

test('iterations of uncommitted work land on the files, also after the first of them has', (t) => {
  const cast = new Cast(t);
  const { project } = cast;
  project.write({ 'mine.txt': 'mine\n' });
  const parent = exits(0, project.run({ ...first, base: 'working-tree' }));
  const last = iterate(cast, iterate(cast, parent, 'cp mine.txt copy.txt'), second);
  land(project, parent);
  assert.deepEqual(land(project, last).files, ['apples.txt', 'copy.txt', 'pears.txt']);
  assert.deepEqual(land(project, last).files, []);
  assert.equal(project.git('status', '--short'), ['apples', 'copy', 'mine', 'plums'].map((name) => `?? ${name}.txt`).join('\n'));
});

test('an iteration of a landed run starts from where its files are now', async (t) => {
  const cast = new Cast(t);
  const { project } = cast;
  const parent = exits(0, project.run(first));
  land(project, parent);
  project.write({ 'figs.txt': '9\n' });
  const head = project.commit('Add figs');
  const run = iterate(cast, parent, second);
  assert.deepEqual([run.base, run.warnings], [head, []]);

  land(project, run, '--no-commit', '--unverified');
  const next = iterate(cast, run, 'cat apples.txt figs.txt > all.txt');
  assert.deepEqual(land(project, next, '--unverified').files, ['all.txt']);
  assert.equal(project.read('all.txt'), '42\n9\n');
});

test('an iteration of a folder run keeps its files, studio and attachments', (t) => {
  const cast = new Cast(t);
  const { project } = cast;
  const attachment = path.join(project.base, 'größen.csv');
  fs.writeFileSync(attachment, 'fruit,count\napples,41\n');
  const plan = { workspace: 'folder', tasks: [{ id: 'count', member: 'analyst', objective: 'Count', allowed_paths: ['*.txt'] }] };
  const parent = cast.ask('Count the fruit', plan, { count: { sh: 'echo 41 > apples.txt', say: 'Counted.' } }, ['--studio', 'general', '--attach', attachment]);
  const run = iterate(cast, parent, 'cp apples.txt copy.txt');
  assert.deepEqual([run.workspace, run.studio, run.attachments], ['folder', 'general', ['größen.csv']]);
  assert.deepEqual([filesAt(project, parent.tip), filesAt(project, run.tip)], [['apples.txt'], ['apples.txt', 'copy.txt']]);

  cast.script({ q1: { sh: 'ls' } });
  const thread = exits(0, project.agentd(['thread', 'Which files?', '--json']));
  assert.equal(thread.questions[0].answer, 'apples.txt\ncopy.txt');
  assert.match(cast.prompt(thread, 'q1'), /größen\.csv/);
});

test('a change that its gates held back cannot be iterated on', async (t) => {
  const { project } = new Cast(t);
  const failed = exits(1, project.run({ ...first, verify: ['test ! -e pears.txt'], max_attempts: 1 }));
  const waiting = exits(3, project.run({ task: 'Attached', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] }));
  for (const run of [failed, waiting]) {
    assert.deepEqual(problem(await project.api('POST', '/ask', { text: 'Go on', from: run.id })), [409, 'no_result']);
  }
});
