// A request's whole way, with the built-in agent and with the real Claude Code. Only the models are scripted.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { builtinPlaying, teaScript, words } from './support/asking.mjs';
import { startModel } from './support/mock-model.mjs';
import { agentProfiles } from './support/real-agents.mjs';
import { byTask, exits, filesAt } from './support/runs.mjs';
import { eventsOf, get, question } from './support/supervision.mjs';

async function goesThroughTheFlow(project, { lastPrompt }, planner) {
  const agentd = (...args) => project.start(args).done;
  const waits = async (status) => JSON.parse(await saying(status, 'wait', 'r1', '--json'));
  async function saying(status, ...args) {
    const result = await agentd(...args);
    assert.equal(result.status, status, result.stdout + result.stderr);
    return result.stdout;
  }

  assert.match(await saying(3, 'ask', words.request, '--agent', planner), /1\. Which market is it for\?[^]*agentd approve r1\/A001 --answer TEXT/);
  await saying(0, 'approve', 'A001', '--answer', words.answer);
  const planned = await waits(3);
  assert.deepEqual([planned.request.route, planned.request.reason], ['plan', 'It is research, not code']);
  assert.match((await eventsOf(project, 'decision.refused'))[0].data.summary, /dependency cycle/);
  await saying(0, 'deny', 'A002', '--note', words.feedback);
  assert.deepEqual(byTask(await waits(3), 'phase'), { planner: 'deciding' }, 'nothing has run');

  exits(0, project.agentd(['stop', '--json']));
  project.daemon = undefined;
  const { id, plan } = await question(project);
  assert.deepEqual([id, plan.tasks.map((task) => task.id)], ['A003', ['tea', 'coffee', 'brief']]);
  assert.match(await saying(0, 'plan'), /Studio: general[^]*coffee \(Worker, by \w+ as researcher\)[^]*may change: coffee\.md/);
  // The rest is for the built-in agent, whoever planned.
  const edited = { ...plan, tasks: plan.tasks.map((task) => ({ ...task, agent: 'builtin' })) };
  await saying(0, 'approve', id, '--plan', project.runFile(edited));

  const run = await waits(0);
  const attempts = { planner: 3, tea: 2, 'tea.review': 2, coffee: 1, 'coffee.review': 1, brief: 1, 'brief.review': 1, 'final-answer': 1 };
  assert.deepEqual(byTask(run, 'attempts'), attempts);
  assert.deepEqual(filesAt(project, run.tip), ['brief.md', 'coffee.md', 'tea.md']);
  assert.match(project.git('show', `${run.tip}:tea.md`), /shop survey/);
  assert.equal(project.git('branch', '--list', 'agentd/*'), '');
  assert.equal(run.gates.review_complete.reason, '3 of 3 deliverables accepted');
  assert.match(lastPrompt('brief'), /Answer: Japan[^]*### tea, by researcher[^]*### coffee, by researcher/);
  assert.match(lastPrompt('final-answer'), /Wrote tea\.md[^]*Wrote coffee\.md[^]*Wrote brief\.md/);

  const answer = await get(project, '/runs/r1/answer');
  assert.equal(answer.text, words.finalAnswer);
  assert.deepEqual(answer.steps.filter((step) => step.accepted).map((step) => step.task), ['tea', 'coffee', 'brief']);
  const tokens = ({ usage }) => usage.input_tokens + usage.output_tokens;
  for (const parts of [answer.steps, answer.models]) {
    assert.ok(parts.every((part) => tokens(part) > 0 && part.duration_ms >= 0));
    assert.equal(parts.reduce((sum, part) => sum + tokens(part), 0), run.spent.input_tokens + run.spent.output_tokens);
  }
  assert.equal(answer.usage.cost_usd, null, 'the scripted model has no price');

  const edit = await project.api('POST', '/runs/r1/tasks/coffee/edit', { summary: 'Coffee costs 470 yen' });
  assert.equal(edit.status, 202, JSON.stringify(edit.body));
  assert.deepEqual(byTask(await waits(0), 'attempts'), { ...attempts, coffee: 2, 'coffee.review': 2, brief: 2, 'brief.review': 2, 'final-answer': 2 });
  assert.match(lastPrompt('brief'), /Coffee costs 470 yen/);

  const printed = await saying(0, 'ask', 'And cocoa?', '--yes');
  assert.match(printed, /Tea is \*\*cheaper\*\*[^]*route: a plan, by the studio general \(It wrote the last brief\)/);
  assert.ok(lastPrompt('cocoa').includes(words.lesson));
  assert.ok(lastPrompt('planner').includes(words.request), 'the first request is a recent topic');
  return answer;
}

test('the built-in agent takes a request to its final answer, and a second one has its memory', async (t) => {
  const tea = teaScript();
  const { project } = await builtinPlaying(t, tea.script);
  const answer = await goesThroughTheFlow(project, tea, 'builtin');
  assert.deepEqual(answer.models.map(({ model }) => model), ['mock/scripted']);
});

test('Claude Code does the same as Planner and Leader', async (t) => {
  const tea = teaScript();
  const model = await startModel(t, tea.script);
  const { project } = await builtinPlaying(t, tea.script, { config: { agents: { claude: agentProfiles(model).claude } } });
  const answer = await goesThroughTheFlow(project, tea, 'claude');
  assert.match(answer.steps[0].models[0], /^claude-/);
  assert.ok(model.turns.some((turn) => turn.isResumed), 'it goes on in its conversation');
});
