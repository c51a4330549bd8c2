// Budgets over agents that tell their cost late, or not at all.
import assert from 'node:assert/strict';
import test from 'node:test';
import { until } from './support/project.mjs';
import { exits } from './support/runs.mjs';
import { card, claude, codex, get, historyOf, question, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);
const withClaude = (t, scriptFor) => supervise(t, (signals) => ({ agents: { late: { runtime: 'claude', script: scriptFor(signals) } } }));
const notingShare = (signals) => `echo "$@" | sed 's/.*--max-budget-usd \\([0-9.]*\\).*/\\1/' >> ${signals.path('shares')}`;
const stopsAt = (costUSD) =>
  `echo '${JSON.stringify({ type: 'result', subtype: 'error_max_budget_usd', is_error: true, model_usage_since_last_result: { model: { inputTokens: 100, outputTokens: 20, costUSD } } })}'; exit 1`;

test("agents that work at the same time share the run's money", async (t) => {
  const { project, signals, lines } = withClaude(t, (signals) => `${notingShare(signals)}; ${working}; ${signals.awaiting('go')}; ${claude.ends()}`);
  exits(0, project.run({ task: 'Share', budget: { cost: 1 }, max_parallel: 4, tasks: ['api', 'web', 'cli', 'docs'].map((id) => card(id, 'late')) }, '--detach'));
  await until(() => lines('shares').length === 4, 'all four to start');
  assert.deepEqual(lines('shares').map(Number), [0.25, 0.25, 0.25, 0.25]);
  signals.send('go');
  exits(0, wait(project));
});

test('an agent that has used up only its share goes on with what the run has left', async (t) => {
  const { project, lines } = withClaude(t, (signals) =>
    `${notingShare(signals)}; ${working}; [ -e ${signals.path('stopped')} ] || { touch ${signals.path('stopped')}; ${stopsAt(0.5)}; }; ${claude.ends(0.125)}`);
  const tasks = [card('api', 'late'), card('web', 'late', { dependencies: ['api'] })];
  const run = exits(0, project.run({ task: 'Go on', budget: { cost: 1 }, max_attempts: 1, tasks }));
  assert.deepEqual(lines('starts'), ['late api', 'late api', 'late web']);
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['completed']);
  assert.deepEqual([Number(lines('shares').at(-1)), run.spent.cost_usd], [0.375, 0.75]);
});

test("a turn's cost stays counted when the next is cut short before it tells its own", async (t) => {
  const { project, signals } = withClaude(t, (signals) =>
    `${working}; if [ -e ${signals.path('up')} ]; then ${claude.uses(50)}; ${signals.awaiting('never')}; else ${signals.sending('up')}; ${signals.awaiting('go')}; ${claude.ends(4)}; fi`);
  exits(0, project.run({ task: 'Two turns', budget: { cost: 5 }, tasks: [card('api', 'late')] }, '--detach'));
  await signals.received('up');
  exits(0, project.agentd(['note', 'api', 'One more thing']));
  signals.send('go');
  await until(async () => (await get(project, '/runs/r1')).spent.input_tokens === 150, "the second turn's tokens");
  exits(0, project.agentd(['pause', '--now']));
  const { spent } = exits(3, wait(project));
  assert.deepEqual([spent.known_cost_usd, spent.cost_usd], [4, null]);
});

test('a budget still stops an agent that goes on after its first result', async (t) => {
  const { project } = withClaude(t, () => `${working}; ${claude.ends()}; while :; do ${claude.uses(5000)}; sleep 0.2; done`);
  exits(3, project.run({ task: 'Goes on', budget: { tokens: 1000 }, timeout: '1m', max_attempts: 1, tasks: [card('api', 'late')] }));
  assert.equal((await question(project)).kind, 'budget');
  assert.deepEqual(await historyOf(project, 'api', 'code'), ['budget_exceeded']);
});

test('a budget that cannot stop an agent is warned of', async (t) => {
  const { project } = supervise(t, () => ({
    agents: {
      covered: { runtime: 'claude', script: `${working}; ${claude.ends()}`, fallback: 'unpriced' },
      priced: { runtime: 'claude', script: `${working}; ${claude.ends()}` },
      unpriced: { script: `${working}; ${codex.ends()}` },
      uncounted: { script: `${working}; ${codex.ends(0, 0)}` },
    },
  }));
  const warningsOf = (agent, budget) => exits(0, project.run({ task: 'Warn', budget, tasks: [card('api', agent)] })).warnings.join('\n');

  await t.test('for a fallback', () => assert.match(warningsOf('covered', { cost: 1 }), /unpriced reports no cost/));
  await t.test('for an agent that turns out to count no tokens', () => assert.match(warningsOf('uncounted', { tokens: 1000 }), /uncounted reports no tokens/));
  await t.test('for an agent that a retry brings in, and not before', () => {
    assert.equal(warningsOf('priced', { cost: 1, tokens: 1000 }), '');
    exits(0, project.agentd(['retry', 'r3/api', '--agent', 'unpriced']));
    assert.match(exits(0, project.agentd(['wait', 'r3', '--json'])).warnings.join('\n'), /unpriced reports no cost/);
  });
});
