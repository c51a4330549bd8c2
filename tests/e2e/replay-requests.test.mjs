// Replaying runs that started from words, and those of real CLIs. Models and search services are scripted.
import assert from 'node:assert/strict';
import test from 'node:test';
import { builtinPlaying, teaScript, words } from './support/asking.mjs';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { rendezvous } from './support/mock-model.mjs';
import { Project } from './support/project.mjs';
import { done, oneWorkerEach, projectWithAgents, report, runWithAgents, scriptEach } from './support/real-agents.mjs';
import { agentd, altered, diverged, exported, replayed, switchOff } from './support/replays.mjs';
import { planOf, researchProject, searchTask } from './support/research.mjs';
import { exits, worker } from './support/runs.mjs';

test('a research run with an edited plan gives the same report, with no source set up', async (t) => {
  const { project, research, services } = await researchProject(t);
  exits(3, await research());
  const plan = { ...planOf(searchTask('tea', 'tavily'), searchTask('coffee', 'searxng')), goal: 'Find the cheapest' };
  assert.equal((await project.api('POST', '/runs/r1/approvals/A001/approve', { plan })).status, 200);
  const run = exits(0, await agentd(project, 'wait', 'r1', '--json'));
  const bundle = await exported(project, 'r1');
  const searched = services.requests.length;

  const elsewhere = new Project(t);
  for (const [place, what] of [[project, 'r1'], [elsewhere, bundle]]) {
    const again = await replayed(place, what);
    assert.equal(place.git('show', `${again.tip}:report.md`), project.git('show', `${run.tip}:report.md`));
  }
  assert.equal(services.requests.length, searched);
  const { printed } = await diverged(elsewhere, altered(bundle, ['state.final.json'], '"snippet":"Heavy rain', '"snippet":"Light rain'));
  assert.match(printed, /- .*Heavy rain[^]*\+ .*Light rain/);
});

test("a studio's run is repeated with its answers and feedback, and teaches the studio nothing", async (t) => {
  const { project, provider } = await builtinPlaying(t, teaScript().script);
  exits(3, await agentd(project, 'ask', words.request));
  for (const [route, body] of [['A001/approve', { answers: [words.answer] }], ['A002/deny', { note: words.feedback }], ['A003/approve', {}]]) {
    assert.equal((await project.api('POST', `/runs/r1/approvals/${route}`, body)).status, 200);
    await agentd(project, 'wait', 'r1');
  }
  exits(0, await agentd(project, 'ask', 'And cocoa?', '--yes'));
  const bundle = await exported(project, 'r2');
  switchOff(project, provider);
  const studio = async () => (await project.api('GET', '/studios/general')).body;
  const { revision } = await studio();

  for (const id of ['r1', 'r2']) assert.equal((await replayed(project, id)).status, 'completed');
  assert.equal((await studio()).revision, revision);
  const elsewhere = new Project(t);
  await replayed(elsewhere, bundle);
  assert.equal((await elsewhere.api('GET', '/studios/general')).body.revision, 0);
});

test('plans that change schedules, and a scheduled run, are repeated without touching a schedule', async (t) => {
  const plan = (more) => calling('propose_plan', { reason: 'As asked', ...more });
  const digest = { name: 'digest', every: '7d', request: 'Summarise the commits', yes: true };
  const script = replies(
    plan({ schedules: [digest] }), { text: 'Planned.' },
    plan({ schedules: [{ ...digest, name: 'another' }] }), plan({ studio: 'general', hire: [{ name: 'poet', description: 'Writes verse', instructions: 'Rhyme' }] }), { text: 'Planned.' },
    plan({ schedules: [{ name: 'digest', remove: true }] }), { text: 'Planned.' },
  );
  const { project, provider } = await chatProject(t, { script, config: { default_agent: 'builtin' } });
  const schedules = async () => (await project.api('GET', '/schedules')).body.items;
  exits(0, await agentd(project, 'ask', 'Summarise the commits each week', '--yes'));
  exits(0, await agentd(project, 'schedules', 'run', 'digest'));
  exits(3, await agentd(project, 'wait', 'r2'));
  assert.equal((await project.api('POST', '/runs/r2/approvals/A001/deny', {})).status, 200);
  exits(0, await agentd(project, 'ask', 'Stop that', '--yes'));
  switchOff(project, provider);

  for (const id of ['r3', 'r2', 'r1']) await replayed(project, id);
  assert.deepEqual(await schedules(), []);
  exits(0, await agentd(project, 'schedules', 'add', 'digest', '--every', '7d', '--file', project.runFile({ task: 'Mine', tasks: [worker('a')] })));
  const before = await schedules();
  await replayed(project, 'r3');
  assert.deepEqual(await schedules(), before);
});

test("a tool's result may name the run's own folder", async (t) => {
  const script = replies(
    ({ messages }) => calling('list_dir', { path: messages.at(-1).text.match(/\/\S+\/attachments/)[0] }),
    calling('deliver_answer', { answer: 'Tea.' }),
    { text: 'Answered.' },
  );
  const { project } = await chatProject(t, { script, config: { default_agent: 'builtin' }, files: { 'list.txt': 'tea\n' } });
  exits(0, await agentd(project, 'ask', 'What is on the list?', '--attach', project.path('list.txt')));
  await replayed(project, 'r1');
});

test('the work of Codex and Claude Code is repeated where neither is installed', async (t) => {
  const together = rendezvous(2);
  const { project } = await projectWithAgents(t, scriptEach((id) => [together({ shell: `mkdir ${id}; date +%N > ${id}/note` }), report('Wrote it'), done]));
  const result = await runWithAgents(project, oneWorkerEach(['codex', 'claude']));
  exits(0, result);

  assert.equal((await replayed(new Project(t), await exported(project, 'r1'))).tree, result.run.tree);
});
