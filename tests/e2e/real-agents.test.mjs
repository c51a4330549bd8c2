// agentd launches the real Codex and Claude Code. Only the model behind them is scripted.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { rendezvous, startModel, tokensPerReply } from './support/mock-model.mjs';
import { Project } from './support/project.mjs';
import { attemptsOf, byTask, runWithAgents, useRealAgents } from './support/real-agents.mjs';

const agents = ['codex', 'claude'];
const done = { text: 'Done.' };
const report = (summary) => ({ mcp: 'record_result', args: { result: { status: 'completed', summary } } });

async function setUp(t, script, files) {
  const project = new Project(t, { files });
  const model = await startModel(t, script);
  useRealAgents(project, model);
  return { project, model };
}

/** One Worker for each CLI, named after it, with a folder of that name. */
const oneWorkerEach = (settings) => ({
  task: 'Write notes',
  timeout: '4m',
  tasks: agents.map((agent) => ({ id: agent, agent, objective: 'Write a note', allowed_paths: [`${agent}/**`] })),
  ...settings,
});
const scriptEach = (script) => byTask(Object.fromEntries(agents.map((agent) => [agent, (prompt) => script(agent, prompt)])));
const changedFiles = (project, run) => project.git('diff', '--name-only', run.base, run.branch).split('\n').filter(Boolean);

test('Codex and Claude Code work at the same time, are reviewed and verified, and the change lands', async (t) => {
  const together = rendezvous(2);
  const worker = (name, operator) => [
    { mcp: 'get_task' },
    ({ results }) => {
      assert.ok(results[0].includes(`Export ${name}(a, b)`), `get_task gave: ${results[0]}`);
      return { write: `lib/${name}.js`, content: `module.exports = (a, b) => a ${operator} b;\n` };
    },
    together(report(`Wrote ${name}`)),
    done,
  ];
  const reviewer = [
    { shell: 'cat lib/add.js lib/multiply.js' },
    ({ results }) => {
      assert.match(results[0], /a \+ b[^]*a \* b/);
      return { mcp: 'record_finding', args: { finding: { severity: 'P3', title: 'Name the function', file: 'lib/add.js', line: 1 } } };
    },
    report('Fine'),
    done,
  ];
  const { project, model } = await setUp(t, byTask({ add: worker('add', '+'), multiply: worker('multiply', '*'), review: reviewer }), {
    'test.js': "require('assert').equal(require('./lib/add')(require('./lib/multiply')(2, 3), 4), 10);\n",
  });

  const { status, stderr, run } = await runWithAgents(project, {
    task: 'Add arithmetic',
    verify: ['node test.js'],
    max_attempts: 1,
    timeout: '4m',
    tasks: [
      { id: 'add', agent: 'codex', objective: 'Export add(a, b)', allowed_paths: ['lib/add.js'] },
      { id: 'multiply', agent: 'claude', objective: 'Export multiply(a, b)', allowed_paths: ['lib/multiply.js'] },
      { id: 'review', agent: 'codex', role: 'Reviewer', objective: 'Review both', dependencies: ['add', 'multiply'] },
    ],
  });
  assert.equal(status, 0, stderr);
  assert.deepEqual(Object.values(run.gates).filter((gate) => gate.status !== 'passed'), []);
  assert.equal(run.gates.verify_complete.basis, 'observed');
  assert.equal(run.gates.review_complete.basis, 'reported');

  for (const [id, agent, dialect] of [['add', 'codex', 'responses'], ['multiply', 'claude', 'messages']]) {
    const [attempt] = await attemptsOf(project, run, id);
    const turns = model.turns.filter(({ prompt }) => prompt.includes(`# Task ${id}`));
    assert.deepEqual(turns.map((turn) => turn.dialect), Array(4).fill(dialect));
    assert.equal(attempt.agent, agent);
    assert.equal(attempt.result.summary, `Wrote ${id}`);
    assert.equal(attempt.sandbox, 'worktree');
    assert.match(attempt.session_id, /^[0-9a-f-]{36}$/);
    assert.equal(attempt.usage.input_tokens, 4 * tokensPerReply.input);
    assert.equal(attempt.usage.output_tokens, 4 * tokensPerReply.output);
    assert.equal(attempt.usage.cost_usd > 0, agent === 'claude');
  }
  assert.match(model.turns.at(-1).prompt, /Wrote add[^]*Wrote multiply/);
  const findings = (await project.api('GET', `/runs/${run.id}/findings`)).body.items;
  assert.deepEqual(
    findings.map(({ severity, file, task_id, source, worker }) => ({ severity, file, task_id, source, worker })),
    [{ severity: 'P3', file: 'lib/add.js', task_id: 'review', source: 'mcp', worker: 'add' }],
  );

  assert.ok(!fs.existsSync(project.path('lib')));
  const landed = project.agentd(['land']);
  assert.equal(landed.status, 0, landed.stderr);
  assert.equal(project.git('diff', '--name-only', run.base, 'main'), 'lib/add.js\nlib/multiply.js');
  assert.equal(project.read('lib/multiply.js'), 'module.exports = (a, b) => a * b;\n');
  assert.equal(project.git('status', '--porcelain'), '');
});

test('an edit outside the scope that the hook cannot see is undone, the retry hears why, and its final message is its result', async (t) => {
  const { project } = await setUp(t, scriptEach((agent, prompt) => {
    if (!prompt.includes('Feedback on your earlier attempts')) {
      return [{ shell: `mkdir ${agent} && echo note > ${agent}/note.txt && node -e "fs.appendFileSync('READ' + 'ME.md', 'strayed')"` }, { text: `I changed only ${agent}/note.txt.` }];
    }
    assert.match(prompt, /Outside allowed_paths: README\.md/);
    return [
      { shell: `cat README.md ${agent}/note.txt > ${agent}/seen.txt` },
      { text: 'All done.\n\n```json\n{"status": "completed", "summary": "Kept to the folder", "risks": ["Untested"]}\n```' },
    ];
  }));

  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach({ max_attempts: 2 }));
  assert.equal(status, 0, stderr);
  assert.deepEqual(changedFiles(project, run), ['claude/note.txt', 'claude/seen.txt', 'codex/note.txt', 'codex/seen.txt']);
  for (const agent of agents) {
    const [first, second] = await attemptsOf(project, run, agent);
    assert.equal(first.code, 'scope_violation');
    assert.deepEqual(first.audit.violations.map(({ path }) => path), ['README.md']);
    assert.equal(second.result.summary, 'Kept to the folder');
    assert.deepEqual(second.result.risks, ['Untested']);
    assert.equal(project.git('show', `${run.branch}:${agent}/seen.txt`), 'scratch\nnote');
  }
});

test('exit 0 with no change is not success', async (t) => {
  const { project } = await setUp(t, [{ text: 'I wrote the note and all tests pass.' }]);
  const { status, run } = await runWithAgents(project, oneWorkerEach({ max_attempts: 1 }));
  assert.equal(status, 1);
  assert.equal(run.gates.workers_complete.status, 'failed');
  for (const agent of agents) {
    assert.deepEqual((await attemptsOf(project, run, agent)).map(({ code }) => code), ['no_change']);
  }
});

test("a provider's error fails the task with its reason, merges nothing and is not retried", async (t) => {
  const errors = {
    codex: { status: 429, body: { error: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'You exceeded your quota' } } },
    claude: { status: 401, body: { type: 'error', error: { type: 'authentication_error', message: 'invalid x-api-key' } } },
  };
  const { project } = await setUp(t, scriptEach((agent) => [{ write: `${agent}/half.txt`, content: 'half\n' }, errors[agent]]));
  const { status, run } = await runWithAgents(project, oneWorkerEach({ max_attempts: 3 }));
  assert.equal(status, 1);
  assert.deepEqual(changedFiles(project, run), []);
  for (const [agent, code, reason] of [['codex', 'quota_exhausted', /^codex: .*Quota exceeded/], ['claude', 'auth_required', /^claude: .*Invalid API key/]]) {
    const attempts = await attemptsOf(project, run, agent);
    assert.deepEqual(attempts.map((attempt) => attempt.code), [code]);
    assert.deepEqual(attempts[0].audit.changes.map(({ path }) => path), [`${agent}/half.txt`]);
    assert.match(run.tasks.find(({ id }) => id === agent).reason, reason);
  }
});
