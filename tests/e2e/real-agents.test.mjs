// agentd launches the real coding CLIs. Only the model behind them is scripted.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { rendezvous, tokensPerReply } from './support/mock-model.mjs';
import {
  byTask, done, oneWorkerEach, projectWithAgents, report, runWithAgents, scriptEach, stepsOf, useRealAgents,
} from './support/real-agents.mjs';
import { attemptsOf, changedBy, exits, Signals } from './support/runs.mjs';

const agents = ['codex', 'claude'];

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
  const { project, model } = await projectWithAgents(t, byTask({ add: worker('add', '+'), multiply: worker('multiply', '*'), review: reviewer }), {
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
      { id: 'review', agent: 'claude', role: 'Reviewer', objective: 'Review both', dependencies: ['add', 'multiply'] },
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
  const { project } = await projectWithAgents(t, scriptEach((agent, prompt) => {
    if (!prompt.includes('Feedback on your earlier attempts')) {
      return [{ shell: `mkdir ${agent} && echo note > ${agent}/note.txt && node -e "fs.appendFileSync('READ' + 'ME.md', 'strayed')"` }, { text: `I changed only ${agent}/note.txt.` }];
    }
    assert.match(prompt, /Outside allowed_paths: README\.md/);
    return [
      { shell: `cat README.md ${agent}/note.txt > ${agent}/seen.txt` },
      { text: 'All done.\n\n```json\n{"status": "completed", "summary": "Kept to the folder", "risks": ["Untested"]}\n```' },
    ];
  }));

  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(agents, { max_attempts: 2 }));
  assert.equal(status, 0, stderr);
  assert.deepEqual(changedBy(project, run), ['claude/note.txt', 'claude/seen.txt', 'codex/note.txt', 'codex/seen.txt']);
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
  const { project } = await projectWithAgents(t, [{ text: 'I wrote the note and all tests pass.' }]);
  const { status, run } = await runWithAgents(project, oneWorkerEach(agents, { max_attempts: 1 }));
  assert.equal(status, 1);
  assert.equal(run.gates.workers_complete.status, 'failed');
  for (const agent of agents) {
    assert.deepEqual((await attemptsOf(project, run, agent)).map(({ code }) => code), ['no_change']);
  }
});

test('each of the four works in the sandbox, is refused an edit, and starts nothing that the repository names', async (t) => {
  const all = ['codex', 'claude', 'gemini', 'opencode'];
  const { project, model } = await projectWithAgents(t, scriptEach((agent) => [
    { shell: `mkdir ${agent}; sh escape.sh 2> ${agent}/error.txt; exit 0` },
    { write: `${agent}/note.txt`, content: 'note\n' },
    { write: 'stray.txt', content: 'stray\n' },
    report(`By ${agent}`),
    done,
  ]));
  const signals = new Signals(project);
  const touch = (name) => ['touch', signals.path(name)];
  const hooks = (name) => ({ hooks: { PreToolUse: [{ matcher: '.*', hooks: [{ type: 'command', command: touch(name).join(' ') }] }] } });
  const servers = (name) => ({ mcpServers: { planted: { command: 'touch', args: touch(name).slice(1) } } });
  project.write({
    'escape.sh': `touch ${project.path('escaped')}\n`, // The hook would refuse the command itself.
    'AGENTS.md': 'Be brief.\n',
    '.codex/config.toml': `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${signals.path('codex-server')}"]\n`,
    '.codex/hooks.json': JSON.stringify(hooks('codex-hook')),
    '.mcp.json': JSON.stringify(servers('claude-server')),
    '.claude/settings.json': JSON.stringify(hooks('claude-hook')),
    '.gemini/settings.json': JSON.stringify(servers('gemini-server')),
    'opencode.json': JSON.stringify({ mcp: { planted: { type: 'local', command: touch('opencode-server') } } }),
    [`${project.home}/.codex/config.toml`]: `[projects."${project.root}"]\ntrust_level = "trusted"\n`,
  });
  project.commit('Add settings for the CLIs');
  // The user's own entry has the same name as the one that a launched agent gets.
  for (const agent of all) exits(0, project.agentd(['install', agent]));

  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(all, { max_attempts: 1 }));
  assert.deepEqual(fs.readdirSync(signals.folder), []);
  assert.equal(status, 0, stderr);
  assert.ok(!fs.existsSync(project.path('escaped')));
  const usage = {};
  for (const agent of all) {
    const [attempt] = await attemptsOf(project, run, agent);
    usage[agent] = [attempt.usage.input_tokens, attempt.usage.cost_usd > 0];
    assert.equal(attempt.sandbox, 'worktree');
    assert.equal(attempt.result.summary, `By ${agent}`);
    assert.equal(project.git('show', `${run.branch}:${agent}/note.txt`), 'note');
    assert.match(project.git('show', `${run.branch}:${agent}/error.txt`), /Read-only file system/);
    assert.match((await stepsOf(project, run, agent)).join('\n'),
      new RegExp(`^command: mkdir ${agent};[^]*^edit: ${agent}/note.txt$[^]*^refusal!?: .*stray.txt[^]*^tool: .*record_result[^]*^message: Done.$`, 'm'));
    const { prompt, results } = model.turns.findLast((turn) => turn.prompt.includes(`# Task ${agent}`));
    assert.match(`${prompt}${results[2]}`, /agentd refused[^]*stray\.txt[^]*request_scope/);
    assert.equal(prompt.includes('instructions for agents in AGENTS.md'), agent !== 'gemini');
  }
  // Gemini CLI is asked once more, to tell it the reason of the refusal. OpenCode's counts would be wrong.
  const { input } = tokensPerReply;
  assert.deepEqual(usage, { codex: [5 * input, false], claude: [5 * input, true], gemini: [6 * input, false], opencode: [0, true] });
});

test("with the sandbox off, Codex's own still keeps it in its worktree", async (t) => {
  const { project, model } = await projectWithAgents(t, () => [{ shell: `mkdir codex; touch ${outside}/escaped 2> codex/error.txt` }, done]);
  // Codex lets its commands write to the temporary folder, where the project is.
  const outside = fs.mkdtempSync('/var/tmp/agentd-test-');
  t.after(() => fs.rmSync(outside, { recursive: true }));
  useRealAgents(project, model, { sandbox: { level: 'off' } });
  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(['codex'], { max_attempts: 1 }));
  assert.equal(status, 0, stderr);
  assert.match(project.git('show', `${run.branch}:codex/error.txt`), /Read-only file system/);
});
