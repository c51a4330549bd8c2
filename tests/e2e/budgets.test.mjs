// Budgets in money, tokens and time, for a task and for a run.
import assert from 'node:assert/strict';
import test from 'node:test';
import { byTask, changedBy, exits, isAlive, worker } from './support/runs.mjs';
import { card, claude, codex, get, historyOf, question, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);
const chain = (agent) => [card('a', agent), card('b', agent, { dependencies: ['a'] }), card('c', agent, { dependencies: ['b'] })];

for (const [whose, key] of [['task', 'task_budget'], ['run', 'budget']]) {
  for (const [kind, limit, raised] of [['tokens', 1000, '100000'], ['cost', 0.5, '50'], ['time', '2s', '1h']]) {
    test(`passing a ${whose}'s budget of ${kind} stops the agent and asks, and more lets it go on from its files`, async (t) => {
      const { project, signals } = supervise(t, (signals) => {
        const spends = `[ $AGENTD_ATTEMPT = 2 ] || { ${signals.sending('up')}; ${claude.uses(5000)}; ${signals.awaiting('never')}; }`;
        return { agents: { eager: { runtime: 'claude', prices: { input: 1000, output: 1000 }, script: `${working}; ${spends}; ${claude.ends()}` } } };
      });
      const run = exits(3, project.run({ task: 'Spend', max_attempts: 1, timeout: '1m', [key]: { [kind]: limit }, tasks: [card('api', 'eager')] }));
      assert.deepEqual([changedBy(project, run), await historyOf(project, 'api', 'code')], [[], ['budget_exceeded']]);
      const started = signals.has('up'); // On a busy machine, time can run out before that.
      assert.ok(!started || !isAlive(signals.read('up')));
      const asked = await question(project);
      assert.deepEqual([asked.kind, asked.code], ['budget', `${whose}_budget`]);

      exits(0, project.agentd(['approve', asked.id, `--${kind}`, raised]));
      exits(0, wait(project));
      assert.match(project.git('show', 'agentd/r1:api/work'), started ? /^1\n2$/ : /2$/);
    });
  }
}

test("a run's budget counts all its tasks, and no agent starts once it is spent", async (t) => {
  const { project, lines } = supervise(t, () => ({ agents: { paid: { runtime: 'claude', script: `${working}; ${claude.ends(0.75)}` } } }));
  const run = exits(3, project.run({ task: 'Spend', budget: { cost: 1 }, tasks: chain('paid') }));
  assert.deepEqual([lines('starts'), run.spent.cost_usd], [['paid a', 'paid b'], 1.5]);
  assert.match(run.reason, /budget/);
  const asked = await question(project);

  const tooLittle = project.agentd(['approve', asked.id, '--cost', '1.25']);
  assert.equal(tooLittle.status, 2);
  assert.match(tooLittle.stderr, /1\.50?/);

  project.agentd(['stop']);
  exits(0, project.agentd(['approve', asked.id]));
  const done = exits(0, wait(project));
  assert.deepEqual([done.spent.cost_usd, done.settings.budget.cost_usd, byTask(done, 'attempts')], [2.25, asked.budget.cost_usd, { a: 1, b: 1, c: 1 }]);
});

test('a denied budget fails the run, and nothing more is spent', async (t) => {
  const { project, lines } = supervise(t, () => ({ agents: { wordy: { script: `${working}; ${codex.ends(900, 200)}` } } }));
  exits(3, project.run({ task: 'Spend', budget: { tokens: 1000 }, tasks: chain('wordy') }));
  exits(0, project.agentd(['deny', (await question(project)).id]));
  assert.match(exits(1, wait(project)).reason, /budget/);
  assert.deepEqual(lines('starts'), ['wordy a']);
});

test("a task's budget counts its failed attempts, and holds no other task", async (t) => {
  const { project, lines } = supervise(t, () => ({ agents: { paid: { runtime: 'claude', script: `${working}; ${claude.ends(0.75)}` } } }));
  const tasks = [card('a', 'paid', { verify: 'false', max_attempts: 5, budget: { cost: 1 } }), card('b', 'paid')];
  const run = exits(3, project.run({ task: 'Spend', max_parallel: 1, tasks }));
  assert.deepEqual([lines('starts').sort(), changedBy(project, run)], [['paid a', 'paid a', 'paid b'], ['b/work']]);
  assert.equal((await question(project)).task_id, 'a');
});

test('a budget of time, set in agentd.yaml, binds commands too', async (t) => {
  const { project, signals } = supervise(t, undefined, { 'agentd.yaml': 'task_budget: {time: 1s}\n' });
  exits(3, project.run({ task: 'Hang', tasks: [worker('api', signals.awaiting('never'))] }));
  assert.equal((await question(project)).code, 'task_budget');
});

test('unknown cost is never shown as zero', async (t) => {
  const script = `${working}; ${codex.ends(1_000_000, 100_000)}`;
  const { project } = supervise(t, () => ({
    agents: { silent: { script }, priced: { script, prices: { input: 2, output: 10 } }, paid: { runtime: 'claude', script: `${working}; ${claude.ends(0.25)}` } },
  }));
  const { spent } = exits(0, project.run({ task: 'Mixed', tasks: ['silent', 'priced', 'paid'].map((agent) => card(agent, agent)) }));
  assert.deepEqual([spent.cost_usd, spent.known_cost_usd, spent.input_tokens], [null, 3.25, 2_000_100]);
  assert.equal((await historyOf(project, 'silent', 'usage'))[0].cost_usd, null);

  const { stderr } = project.run({ task: 'Unknown', budget: { cost: 1 }, tasks: [card('api', 'silent')] });
  assert.match(stderr, /silent.*(cost|prices)/, 'a budget that cannot bind is pointed out');
  assert.equal((await get(project, '/runs/r2')).spent.cost_usd, null);
  for (const verb of ['status', 'report']) {
    const { stdout } = project.agentd([verb, 'r2']);
    assert.match(stdout, /unknown/);
    assert.doesNotMatch(stdout, /\$0\b/);
  }
});

test('a budget that makes no sense is refused', (t) => {
  const { project } = supervise(t);
  for (const budget of [{ cost: -1 }, { cost: 'plenty' }, { tokens: 1.5 }, { time: 'soon' }, { costs: 1 }, 'NaN', { cost: 'NaN' }]) {
    const { status, stderr } = project.run({ task: 'Odd', budget, tasks: [worker('api')] });
    assert.equal(status, 2, JSON.stringify(budget));
    assert.match(stderr, /run\.yaml:1: .*(budget|cost|tokens|time)/);
  }
});
