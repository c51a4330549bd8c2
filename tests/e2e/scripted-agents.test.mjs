// Programs that play Cursor, an ACP agent, or a CLI gone wrong.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Project, sanitizer } from './support/project.mjs';
import { oneWorkerEach, stepsOf } from './support/real-agents.mjs';
import { attemptsOf, changedBy, exits, Signals } from './support/runs.mjs';

/** Makes a function the whole program of an agent. It is given `argument`, and a function that prints an event. */
function programOf(project, main, argument) {
  const file = new Signals(project).path('agent.cjs');
  fs.writeFileSync(file, `#!${process.execPath}
    const fs = require('node:fs');
    (${main})(${JSON.stringify(argument)}, (event) => fs.writeSync(1, JSON.stringify(event) + '\\n'));`, { mode: 0o755 });
  return file;
}

function runWith(project, agents, settings, userSettings) {
  project.configure({ agents, ...userSettings });
  return project.run(oneWorkerEach(Object.keys(agents), { max_attempts: 1, ...settings }));
}

const onlySecondAttempt = ['test "$AGENTD_ATTEMPT" = 2'];

function cursor(_, print) {
  const args = process.argv.slice(2);
  const say = (text) => print({ type: 'assistant', message: { role: 'assistant', content: [{ type: 'text', text }] } });
  const call = (subtype, tool_call) => print({ type: 'tool_call', subtype, call_id: 'c', tool_call });
  print({ type: 'system', subtype: 'init', session_id: 'chat-1' });
  say('Looking.');
  call('started', { shellToolCall: { args: { command: 'make' } } });
  call('completed', { shellToolCall: { args: { command: 'make' }, result: { failure: { exitCode: 2 } } } });
  call('started', { writeToolCall: { args: { path: `${process.cwd()}/cursor/call.json` } } });
  call('completed', { writeToolCall: { args: { path: `${process.cwd()}/cursor/call.json` }, result: { success: {} } } });
  fs.mkdirSync('cursor', { recursive: true });
  fs.writeFileSync('cursor/call.json', JSON.stringify({ args, prompt: fs.readFileSync(0, 'utf8'), folder: process.cwd() }));
  say('{"status": "completed", "summary": "By Cursor"}');
  print({ type: 'result', subtype: 'success', is_error: false, result: 'All run together', usage: { inputTokens: 10, cacheReadTokens: 30, outputTokens: 5 } });
  if (args.includes('--resume')) setInterval(() => {}, 1000);
}

test('Cursor works, is resumed, and is ended if it lingers', async (t) => {
  const project = new Project(t);
  const tasks = [{ id: 'cursor', agent: 'cursor', objective: 'Write', allowed_paths: ['cursor/**'], verify: onlySecondAttempt }];
  const run = exits(0, runWith(project, { cursor: { program: programOf(project, cursor), model: 'auto' } }, { tasks, max_attempts: 2 }));
  assert.deepEqual(changedBy(project, run), ['cursor/call.json']);
  const { args, prompt, folder } = JSON.parse(project.git('show', `${run.branch}:cursor/call.json`));
  assert.deepEqual(args, ['-p', '--output-format', 'stream-json', '--force', '--trust', '--workspace', folder, '--resume', 'chat-1', '--model', 'auto']);
  assert.match(prompt, /^# Task cursor/);
  const [, attempt] = await attemptsOf(project, run, 'cursor');
  assert.equal(attempt.result.summary, 'By Cursor');
  assert.deepEqual(attempt.usage, { input_tokens: 40, cached_input_tokens: 30, output_tokens: 5, cost_usd: null, partial_cost_usd: 0 });
  assert.deepEqual((await stepsOf(project, run, 'cursor')).slice(0, 4), ['message: Looking.', 'command: make', 'command!: make', 'edit: cursor/call.json']);
  assert.ok(!fs.existsSync(project.path('.cursor')) && project.git('status', '--porcelain') === '');
});

test('Cursor tells of a missing login only on its standard error', async (t) => {
  const project = new Project(t);
  const program = programOf(project, () => {
    console.error("Error: Authentication required. Please run 'agent login' first, or set CURSOR_API_KEY environment variable.");
    process.exit(1);
  });
  const run = exits(1, runWith(project, { cursor: { program } }, { max_attempts: 3 }));
  assert.deepEqual((await attemptsOf(project, run, 'cursor')).map(({ code }) => code), ['auth_required']);
  assert.match(run.tasks[0].reason, /Authentication required.*`cursor-agent login`/);
});

/** `replies` overrides what it answers to a method. What it is sent goes into a file in its scope. It never exits. */
async function acpAgent({ replies = {}, asks = [], takesServers = true }, print) {
  const task = process.env.AGENTD_TASK;
  const heard = [];
  const usual = {
    initialize: { result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } },
    'session/new': { result: { sessionId: `s${process.env.AGENTD_ATTEMPT}` } },
    'session/prompt': { result: { stopReason: 'end_turn', usage: { inputTokens: 7, outputTokens: 7 } } },
  };
  let prompt;
  setInterval(() => {}, 1000);
  const { createInterface } = await import('node:readline');
  createInterface({ input: process.stdin }).on('line', (line) => {
    const message = JSON.parse(line);
    heard.push(message);
    fs.mkdirSync(task, { recursive: true });
    fs.writeFileSync(`${task}/heard.json`, JSON.stringify(heard));
    const answer = ({ id, method }) => print({ id, ...(replies[method] ?? usual[method] ?? { result: null }) });
    if (message.params?.mcpServers?.length && !takesServers) return print({ id: message.id, error: { code: -32602, message: 'No per-session MCP servers' } });
    if (message.method && message.method !== 'session/prompt') return answer(message);
    prompt = message.method ? message : prompt;
    if (asks.length > 0) return print({ id: prompt.id, ...asks.shift() });
    for (const text of ['All ', 'done.']) print({ method: 'session/update', params: { update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } } });
    return answer(prompt);
  });
}

const acp = (project, behaviour = {}, more = {}) => ({ runtime: 'acp', program: programOf(project, acpAgent, behaviour), ...more });
const heardBy = (project, run, task) => JSON.parse(project.git('show', `${run.branch}:${task}/heard.json`));

test("an ACP agent's requests are judged by its card, it hears why, and it is ended if it lingers", async (t) => {
  const project = new Project(t);
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind }));
  const ask = (toolCall) => ({ method: 'session/request_permission', params: { options, toolCall: { toolCallId: JSON.stringify(toolCall), ...toolCall } } });
  const asks = [
    ask({ kind: 'edit', locations: [{ path: 'other/a.txt' }] }),
    ask({ kind: 'move', locations: [{ path: 'other/a.txt' }, { path: 'zebra.txt' }] }),
    ask({ kind: 'read', locations: [{ path: '.env' }] }),
    ask({ kind: 'execute', title: 'Run', rawInput: { command: 'git push' } }),
    ask({ kind: 'execute', title: 'ls' }),
    { method: 'terminal/create', params: {} },
  ];
  const run = exits(0, runWith(project, { other: acp(project, { asks }, { model: 'large' }) }));
  const heard = heardBy(project, run, 'other');
  assert.deepEqual(heard.map(({ method, result, error }) => method ?? result?.outcome.optionId ?? error.code), [
    'initialize', 'session/new', 'session/set_model', 'session/prompt',
    'allow_once', 'reject_once', 'reject_once', 'reject_once', 'allow_once', -32601, 'session/prompt',
  ]);
  assert.deepEqual(heard[1].params.mcpServers[0].env.map(({ name }) => name), ['AGENTD_URL', 'AGENTD_TASK_TOKEN', 'AGENTD_ATTACHMENTS']);
  assert.match(heard.at(-1).params.prompt[0].text, /zebra\.txt[^]*\.env[^]*git push/);
  const [attempt] = await attemptsOf(project, run, 'other');
  assert.equal(attempt.result.summary, 'All done.');
  assert.equal(attempt.usage, null);
});

test('an ACP agent that takes no MCP server works without one', (t) => {
  const project = new Project(t);
  const run = exits(0, runWith(project, { openclaw: acp(project, { takesServers: false }) }));
  assert.deepEqual(heardBy(project, run, 'openclaw').map(({ params }) => params.mcpServers?.length), [undefined, 1, 0, undefined]);
});

test('an ACP session is loaded again only in its own folder, and a new one replaces it if that fails', async (t) => {
  for (const { pool_size, replies, methods, session } of [
    { pool_size: 1, methods: ['session/load'], session: 's1' },
    { pool_size: 1, replies: { 'session/load': { error: { code: -32603, message: 'Gone' } } }, methods: ['session/load', 'session/new'], session: 's2' },
    { pool_size: 0, methods: ['session/new'], session: 's2' },
  ]) {
    const project = new Project(t);
    const tasks = [{ id: 'other', agent: 'other', objective: 'Write', allowed_paths: ['other/**'], verify: onlySecondAttempt }];
    const run = exits(0, runWith(project, { other: acp(project, { replies }) }, { tasks, max_attempts: 2 }, { pool_size }));
    const [first, second] = await attemptsOf(project, run, 'other');
    assert.equal(second.worktree === first.worktree, pool_size > 0);
    assert.deepEqual(heardBy(project, run, 'other').map(({ method }) => method), ['initialize', ...methods, 'session/prompt']);
    assert.equal(second.session_id, session);
  }
});

test("an ACP agent's failures get codes", async (t) => {
  const project = new Project(t);
  const cases = {
    newer: [{ initialize: { result: { protocolVersion: 2 } } }, 'turn_unfinished', /version 2 of ACP/],
    stranger: [{ 'session/new': { error: { code: -32000, message: 'Who are you?' } } }, 'auth_required', /Who are you\?.*Log in/],
    modelless: [{ 'session/set_model': { error: { code: -32602, message: 'No such model' } } }, 'turn_unfinished', /No such model/],
    wordy: [{ 'session/prompt': { result: { stopReason: 'max_tokens' } } }, 'turn_unfinished', /max_tokens/],
  };
  const agents = Object.fromEntries(Object.entries(cases).map(([name, [replies]]) => [name, acp(project, { replies }, { model: 'large' })]));
  const run = exits(1, runWith(project, agents));
  assert.deepEqual(changedBy(project, run), []);
  for (const [name, [, code, reason]] of Object.entries(cases)) {
    const [attempt] = await attemptsOf(project, run, name);
    assert.equal(attempt.code, code);
    assert.match(attempt.reason, reason);
  }
});

test("a CLI that prints huge and deeply nested JSON is still understood, and the daemon's memory stays small", async (t) => {
  const project = new Project(t);
  const program = programOf(project, (_, print) => {
    const flood = (megabytes, piece) => {
      const megabyte = Buffer.alloc(2 ** 20, piece);
      for (let count = 0; count < megabytes; ++count) fs.writeFileSync(1, megabyte);
    };
    for (const [start, megabytes, piece, end] of [
      ['', 100, 'y\n', ''], ['{"a":', 100, '[', ''], ['{"a":[', 100, '{},', '{}]}'],
      ['{"type":"item.completed","item":{"type":"agent_message","text":"', 100, 'a', '"}}'],
    ]) {
      fs.writeSync(1, start);
      flood(megabytes, piece);
      fs.writeSync(1, `${end}\n`);
    }
    fs.mkdirSync('codex');
    fs.writeFileSync('codex/note.txt', 'note');
    print({ type: 'turn.completed', usage: { input_tokens: 5 } });
  });
  const peakKilobytes = () => {
    const { pid } = JSON.parse(project.read('.codex-multi-agent/daemon.json'));
    return Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^VmHWM:\s+(\d+)/m)[1]);
  };
  const run = exits(0, runWith(project, { codex: { program } }));
  const [attempt] = await attemptsOf(project, run, 'codex');
  assert.equal(attempt.usage.input_tokens, 5);
  assert.match(attempt.result.summary, /aaaa/);
  if (!sanitizer()) assert.ok(peakKilobytes() < 50_000, `${peakKilobytes()} kB`);
});
