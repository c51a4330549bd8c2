// The real CLIs meet a provider that refuses them, and agentd's budgets. Only the model is scripted.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tokensPerReply } from './support/mock-model.mjs';
import { until } from './support/project.mjs';
import { agentProfiles, done, oneWorkerEach, projectWithAgents, runWithAgents, scriptEach, useRealAgents } from './support/real-agents.mjs';
import { attemptsOf, byTask, changedBy, taskOf } from './support/runs.mjs';

const agents = ['codex', 'claude'];
const refusal = (status, type, message, more, headers) => ({ status, headers, body: { type: 'error', error: { type, code: type, message, ...more } } });
const halfDone = (agent) => ({ write: `${agent}/half.txt`, content: 'half\n' });
const never = () => new Promise(() => {});

async function startRun(project, definition) {
  const { status, stdout, stderr } = await project.start(['run', project.runFile(definition), '--json', '--detach']).done;
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

test('a 401 stops the task at once, merges nothing, and says what to do', async (t) => {
  const all = [...agents, 'gemini', 'opencode'];
  const { project, model } = await projectWithAgents(t, scriptEach((agent) => [halfDone(agent), refusal(401, 'authentication_error', 'invalid x-api-key')]));
  const { status, run } = await runWithAgents(project, oneWorkerEach(all, { max_attempts: 3 }));
  assert.equal(status, 1);
  assert.deepEqual(changedBy(project, run), []);
  const advice = { codex: '`codex login`', claude: 'the key in ANTHROPIC_API_KEY', gemini: 'the key in GEMINI_API_KEY', opencode: '`opencode auth login`' };
  for (const agent of all) {
    const attempts = await attemptsOf(project, run, agent);
    assert.deepEqual(attempts.map(({ code }) => code), ['auth_required'], attempts[0].reason);
    assert.deepEqual(attempts[0].audit.changes.map(({ path }) => path), [`${agent}/half.txt`]);
    assert.ok(taskOf(run, agent).reason.includes(advice[agent]), taskOf(run, agent).reason);
    // Left alone, Codex would ask six times and Claude Code eleven.
    assert.ok(model.turns.filter(({ prompt, results }) => prompt.includes(`# Task ${agent}`) && results.length > 0).length < 6);
  }
});

test('a lack of credit stops the task', async (t) => {
  const errors = {
    codex: refusal(429, 'insufficient_quota', 'You exceeded your quota'),
    claude: refusal(400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API'),
  };
  const { project } = await projectWithAgents(t, scriptEach((agent) => [errors[agent]]));
  const { status, run } = await runWithAgents(project, oneWorkerEach(agents, { max_attempts: 3 }));
  assert.equal(status, 1);
  for (const agent of agents) {
    assert.deepEqual((await attemptsOf(project, run, agent)).map(({ code, status }) => [code, status]), [['quota_exhausted', 'failed']]);
    assert.match(taskOf(run, agent).reason, /Add credit/);
  }
});

test('an exported key is withheld, and named, until the profile says to bill it', async (t) => {
  const { project, model } = await projectWithAgents(t, scriptEach((agent) => [{ shell: `mkdir ${agent}; env > ${agent}/env.txt` }, done]));
  Object.assign(project.env, { ANTHROPIC_API_KEY: 'exported', OPENAI_API_KEY: 'another', CLAUDE_CODE_SSE_PORT: '1' });
  const { claude } = agentProfiles(model);
  delete claude.env.ANTHROPIC_API_KEY;
  useRealAgents(project, model, { agents: { claude } });
  const refused = await runWithAgents(project, oneWorkerEach(['claude']));
  assert.match(taskOf(refused.run, 'claude').reason, /ANTHROPIC_API_KEY that agentd withheld, set `auth: api_key`/);
  assert.deepEqual(model.turns, []);

  useRealAgents(project, model, { agents: { claude: { ...claude, auth: 'api_key' } } });
  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(['claude']));
  assert.equal(status, 0, stderr);
  const environment = project.git('show', `${run.branch}:claude/env.txt`);
  assert.match(environment, /^AGENTD_TASK=claude$/m);
  assert.doesNotMatch(environment, /OPENAI_API_KEY|CLAUDE_CODE_SSE_PORT/);
});

test('Codex bills an exported OPENAI_API_KEY only with auth: api_key', async (t) => {
  const { project, model } = await projectWithAgents(t, [
    ({ headers }) => (headers.authorization === 'Bearer exported' ? halfDone('codex') : refusal(401, 'invalid_request_error', 'No key')),
    done,
  ]);
  project.env.OPENAI_API_KEY = 'exported';
  const { program, args } = agentProfiles(model).codex;
  const codex = { program, args: [...args, '-c', 'model_provider="openai"', '-c', `openai_base_url="${model.url}/v1"`] };
  useRealAgents(project, model, { agents: { codex } });
  const refused = await runWithAgents(project, oneWorkerEach(['codex']));
  assert.match(taskOf(refused.run, 'codex').reason, /OPENAI_API_KEY that agentd withheld/);

  useRealAgents(project, model, { agents: { codex: { ...codex, auth: 'api_key' } } });
  const { status, stderr } = await runWithAgents(project, oneWorkerEach(['codex']));
  assert.equal(status, 0, stderr);
});

test("Gemini CLI on its subscription does not bill the key in the project's .env", async (t) => {
  const { project, model } = await projectWithAgents(t, [refusal(401, 'authentication_error', 'No key')], { '.gemini/.env': 'GEMINI_API_KEY=of-the-app\n' });
  const { gemini } = agentProfiles(model);
  delete gemini.env.GEMINI_API_KEY;
  useRealAgents(project, model, { agents: { gemini } });
  const { run } = await runWithAgents(project, oneWorkerEach(['gemini']));
  assert.deepEqual((await attemptsOf(project, run, 'gemini')).map(({ code }) => code), ['auth_required']);
  assert.doesNotMatch(JSON.stringify(model.turns.map(({ headers }) => headers)), /of-the-app/);
});

const hour = 3600;
const inHours = (hours) => Math.floor(Date.now() / 1000) + hours * hour;
for (const { agent, what, error, wait, env } of [
  { agent: 'codex', what: 'a 429', error: () => refusal(429, 'rate_limit_exceeded', 'Slow down', {}, { 'retry-after': hour }) },
  { agent: 'codex', what: "its plan's limit", wait: 30 * hour, error: () => refusal(429, 'usage_limit_reached', 'No more', { resets_at: inHours(30) }) },
  { agent: 'claude', what: 'a 429', error: () => refusal(429, 'rate_limit_error', 'Slow down') },
  {
    agent: 'claude', what: "its plan's limit", wait: 4 * hour, env: { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy' },
    error: () => refusal(429, 'rate_limit_error', 'No more', {}, {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': inHours(4),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    }),
  },
]) {
  test(`${what} pauses ${agent}, uses up no attempt, and loses no work`, async (t) => {
    let limit = error();
    const { project, model } = await projectWithAgents(t, () => (limit ? [halfDone(agent), limit] : [{ shell: `cp ${agent}/half.txt ${agent}/whole.txt` }, done]));
    const profile = agentProfiles(model)[agent];
    useRealAgents(project, model, { agents: { [agent]: { ...profile, env: { ...profile.env, ...env } } } });
    const resetsAt = Date.now() + wait * 1000;
    const run = await startRun(project, oneWorkerEach([agent], { max_attempts: 1 }));

    const pausedUntil = await until(async () => (await project.api('GET', '/agents')).body.items.find(({ name }) => name === agent).paused_until, 'a pause');
    if (wait) assert.ok(Math.abs(Date.parse(pausedUntil) - resetsAt) < 600_000, pausedUntil);
    limit = undefined;
    await project.api('POST', `/agents/${agent}/resume`, {});
    const { status, stderr } = await project.start(['wait']).done;
    assert.equal(status, 0, stderr);
    assert.deepEqual(changedBy(project, run), [`${agent}/half.txt`, `${agent}/whole.txt`]);
    assert.deepEqual((await attemptsOf(project, run, agent)).map(({ status, code, usage }) => [status, code, usage.input_tokens, usage.output_tokens]), [
      ['interrupted', 'quota_exhausted', tokensPerReply.input, tokensPerReply.output],
      ['completed', '', 2 * tokensPerReply.input, 2 * tokensPerReply.output],
    ]);
  });
}

test('Gemini CLI and OpenCode are paused too, and are not left to wait out a rate limit', async (t) => {
  const all = ['gemini', 'opencode'];
  const { project } = await projectWithAgents(t, scriptEach((agent) => [
    agent === 'gemini'
      ? { status: 429, body: { error: { code: 429, message: 'Resource exhausted. Please retry in 60s.' } } }
      : refusal(429, 'rate_limit_error', 'This request would exceed the rate limit', {}, { 'retry-after': hour }),
  ]));
  const run = await startRun(project, oneWorkerEach(all, { max_attempts: 1 }));
  for (const agent of all) {
    const { status, code } = await until(async () => (await attemptsOf(project, run, agent)).find((attempt) => attempt.code), 'a limit');
    assert.deepEqual([status, code], ['interrupted', 'quota_exhausted']);
  }
});

test('a token budget stops an agent in the middle of its turn, and what it used is kept', async (t) => {
  const { project } = await projectWithAgents(t, [{ shell: 'true' }, { shell: 'true' }, { shell: 'true' }, never]);
  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(agents, { task_budget: { tokens: 3 * tokensPerReply.input } }));
  assert.equal(status, 3, stderr);
  for (const agent of agents) {
    const [{ code, usage }] = await attemptsOf(project, run, agent);
    assert.equal(code, 'budget_exceeded');
    assert.equal(usage.input_tokens, 3 * tokensPerReply.input);
    assert.equal(usage.cost_usd > 0, agent === 'claude');
  }
});

test("a budget in money stops Claude Code by its own count, and Codex by the profile's prices", async (t) => {
  const { project, model } = await projectWithAgents(t, [...Array(5).fill({ shell: 'true' }), never]);
  const profiles = agentProfiles(model);
  useRealAgents(project, model, { agents: { ...profiles, codex: { ...profiles.codex, prices: { input: 5, output: 25 } } } });
  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(agents, { task_budget: { cost: 0.001 } }));
  assert.equal(status, 3, stderr);
  assert.deepEqual(byTask(run, 'attempts'), { codex: 1, claude: 1 });
  for (const agent of agents) {
    const [{ code, usage }] = await attemptsOf(project, run, agent);
    assert.equal(code, 'budget_exceeded');
    assert.ok(usage.cost_usd >= 0.001);
  }
});
