// Conversations over REST and SSE. The model is scripted.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { calling, chatProject, follow, key, replies } from './support/builtin.mjs';
import { killDaemon } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, exits, worker } from './support/runs.mjs';
import { eventsOf, get, question } from './support/supervision.mjs';

const said = (messages) => messages.map(({ role, text }) => `${role}: ${text}`);

/** A reply that stops after its first piece until `go` is called. */
function heldReply(first, rest) {
  const gate = new EventEmitter();
  const opened = once(gate, 'open');
  async function* text() {
    yield first;
    await opened;
    yield rest;
  }
  return { reply: { text: text() }, go: () => gate.emit('open') };
}

test('a conversation is a run whose turns share a history, and it leaves the repository alone', async (t) => {
  const { project, provider, say } = await chatProject(t, {
    agent: { instructions: 'Be terse.', temperature: 0.2 },
    model: { prices: { input: 1, output: 10 } },
    script: ({ index }) => ({ text: `answer ${index}`, usage: { input: 1000, output: 100 } }),
  });
  await say('first\nline two');
  const { run, turn, status } = await say('second');
  assert.deepEqual([run, turn, status], ['r1', 't2', 'completed']);
  const [, request] = provider.requests;
  assert.deepEqual(said(request.messages), ['user: first\nline two', 'assistant: answer 0', 'user: second']);
  assert.match(request.system, /Be terse\./);
  assert.equal(request.body.temperature, 0.2);
  assert.ok(!request.tools.includes('record_result'));

  const chat = await get(project, '/conversations/r1');
  assert.deepEqual([chat.title, chat.turns, chat.status, chat.spent.input_tokens], ['first', 2, 'completed', 2000]);
  assert.ok(Math.abs(chat.spent.cost_usd - 0.004) < 1e-9);
  const [use] = (await get(project, '/usage')).items;
  assert.deepEqual([use.agent, use.model, use.calls, use.output_tokens, use.known_cost_usd], ['builtin', 'mock/scripted', 2, 200, 0.004]);

  assert.deepEqual((await get(project, '/runs')).items, []);
  assert.equal((await get(project, '/runs?kind=chat')).items.length, 1);
  assert.equal(project.git('for-each-ref', '--format=%(refname)'), 'refs/heads/main');
  assert.deepEqual((await get(project, '/memory')).items, []);

  assert.equal((await project.api('DELETE', '/runs/r1')).status, 200);
  assert.equal((await project.api('GET', '/conversations/r1/messages')).status, 404);
  assert.ok(!fs.existsSync(chat.workspace));
});

test('what only a coding run has is refused for a conversation, and the other way round', async (t) => {
  const { project, say } = await chatProject(t);
  await say('hello');
  for (const [method, route, body] of [['POST', 'land'], ['GET', 'diff'], ['GET', 'report'], ['POST', 'tasks', worker('a')], ['POST', 'waive', { gate: 'final_delivery', reason: 'r' }]]) {
    assert.equal((await project.api(method, `/runs/r1/${route}`, body)).body.code, 'run_is_chat', route);
  }
  assert.equal(exits(0, project.run({ task: 'Work', tasks: [worker('a')] })).id, 'r2');
  assert.equal((await project.api('POST', '/conversations/r2/messages', { text: 'hello' })).status, 404);
});

test('bad input is refused with its cause, and stores nothing', async (t) => {
  const bare = new Project(t);
  const { status, body } = await bare.api('POST', '/conversations', {});
  assert.deepEqual([status, body.code], [400, 'no_model']);
  assert.match(body.detail, /API_KEY/);

  const { project, open } = await chatProject(t);
  assert.match((await project.api('POST', '/conversations', { agent: 'codex' })).body.detail, /runtime: builtin/);
  assert.match((await project.api('POST', '/conversations', { model: 'nowhere/model' })).body.detail, /nowhere/);
  const { id } = await open();
  assert.equal(id, 'r1');
  for (const [text, expected] of [[' \n', 400], ['x'.repeat(2 ** 20 + 1), 413]]) {
    assert.equal((await project.api('POST', '/conversations/r1/messages', { text })).status, expected);
  }
  assert.equal((await get(project, '/conversations/r1')).turns, 0);
});

test('a message that is sent twice under one Idempotency-Key is one turn', async (t) => {
  const { project, open } = await chatProject(t);
  await open();
  const send = () => project.api('POST', '/conversations/r1/messages', { text: 'once' }, { 'idempotency-key': 'k' });
  assert.deepEqual((await Promise.all([send(), send()])).map(({ body }) => body.turn), ['t1', 't1']);
});

test('a reply streams, a closed stream does not cancel it, and a late one gets the draft so far', async (t) => {
  const held = heldReply('你好, ', 'world');
  const { project, open, post, outcome } = await chatProject(t, { script: replies(held.reply) });
  await open();
  const first = await follow(t, project, '/conversations/r1/events');
  const plain = await follow(t, project, '/events');
  const posted = await post('greet', 'r1');
  await until(() => first.draft() === '你好, ');
  first.close();

  const late = await follow(t, project, `/conversations/r1/events?after=${posted.after}`);
  await until(() => late.draft() === '你好, ');
  assert.deepEqual(said(late.events.filter(({ type }) => type === 'message.added').map(({ data }) => data)), ['user: greet']);
  held.go();
  assert.equal((await outcome(posted)).reply, '你好, world');
  await until(() => late.events.some(({ data }) => data.text === '你好, world'));
  assert.equal(plain.draft(), '');
});

test('messages queue behind a running turn, and are answered in order', async (t) => {
  const held = heldReply('one', '!');
  const { provider, post, outcome } = await chatProject(t, { script: replies(held.reply, { text: 'two' }, { text: 'three' }) });
  await post('1');
  await post('2');
  const last = await post('3');
  held.go();
  await outcome(last);
  assert.deepEqual(said(provider.requests[1].messages), ['user: 1', 'assistant: one!', 'user: 2']);
  assert.equal(provider.requests[2].messages.length, 5);
});

test('cancelling keeps what was written, stops the queue, and lets the conversation go on', async (t) => {
  const { project, provider, open, post, outcome, say } = await chatProject(t, { script: replies(heldReply('half', '').reply, { text: 'again' }) });
  await open();
  const stream = await follow(t, project, '/conversations/r1/events');
  const [running, queued] = [await post('long', 'r1'), await post('queued', 'r1')];
  await until(() => stream.draft() === 'half');
  await project.api('POST', '/conversations/r1/cancel');
  const stopped = await outcome(running);
  assert.deepEqual([stopped.status, stopped.reply, stopped.messages[1].error], ['cancelled', 'half', 'stopped']);
  assert.equal((await outcome(queued)).status, 'cancelled');

  assert.equal((await say('next', 'r1')).reply, 'again');
  assert.deepEqual(said(provider.requests[1].messages), ['user: long', 'assistant: half', 'user: queued', 'assistant: (This turn ended before I had answered.)', 'user: next']);
});

test('cancelling ends a running command, and the calls after it are not made', async (t) => {
  const calls = [];
  const { project, post, outcome, workspace } = await chatProject(t, { script: replies({ calls }) });
  const signals = new Signals(project);
  calls.push({ name: 'exec', arguments: { command: `${signals.sending('running')}; ${signals.awaiting('never')}` } }, { name: 'write_file', arguments: { path: 'late', content: '' } });
  const posted = await post('go');
  await signals.received('running');
  await project.api('POST', '/runs/r1/cancel');
  const { status, messages } = await outcome(posted);
  assert.deepEqual([status, messages.at(-1).error], ['cancelled', 'tool_call_rejected']);
  assert.deepEqual(fs.readdirSync(await workspace()), []);
});

for (const [event, end] of Object.entries({ stop: async (project) => exits(0, await project.start(['stop']).done), crash: killDaemon })) {
  test(`after a ${event} no message is lost, and no tool call is made twice`, async (t) => {
    const command = {};
    const { project, provider, post, outcome, workspace } = await chatProject(t, { script: replies(calling('exec', command), { text: 'resumed' }, { text: 'second' }) });
    const signals = new Signals(project);
    command.command = `echo once >> count; ${signals.sending('running')}; ${signals.awaiting('never')}`;
    const [first, second] = [await post('first'), await post('queued')];
    await signals.received('running');
    await end(project);
    project.connect();

    assert.equal((await outcome(first)).reply, 'resumed');
    assert.equal((await outcome(second)).reply, 'second');
    assert.deepEqual(provider.requests[2].messages.map(({ role }) => role), ['user', 'assistant', 'tool', 'assistant', 'user']);
    assert.equal(fs.readFileSync(path.join(await workspace(), 'count'), 'utf8'), 'once\n');
  });
}

test('a failed turn says why at once, and can be tried again', async (t) => {
  const limited = { fault: 'rate_limit', headers: { 'retry-after': '3600' } };
  const { project, provider, say, outcome } = await chatProject(t, { script: replies(limited, { text: 'part', cut: 'close' }, { text: 'whole' }) });
  const failed = await say('hello');
  assert.deepEqual([failed.status, failed.code], ['failed', 'quota_exhausted']);
  assert.equal((await get(project, '/conversations/r1')).status, 'failed');
  for (const [expected, body] of [['failed', {}], ['completed', { note: 'in short' }]]) {
    await project.api('POST', '/runs/r1/tasks/t1/retry', body);
    assert.equal((await outcome(failed)).status, expected);
  }
  assert.equal((await project.api('POST', '/runs/r1/tasks/t1/retry')).body.code, 'nothing_to_retry');
  assert.match(said(provider.requests[2].messages).join(), /^user: hello\s+A note.*\sin short$/);
});

test('a budget lets no further call through until it is raised', async (t) => {
  const spending = { ...calling('write_file', { path: 'a', content: '' }), usage: { input: 900, output: 200 } };
  const { project, provider, open, post, outcome } = await chatProject(t, { script: replies(spending, { text: 'done', usage: { input: 10, output: 1 } }) });
  const { workspace } = await open({ budget: { tokens: 1000 } });
  const posted = await post('spend', 'r1');
  assert.equal((await get(project, '/runs/r1/wait')).status, 'waiting');
  assert.deepEqual([provider.requests.length, fs.readdirSync(workspace)], [1, []]);
  await project.api('POST', `/runs/r1/approvals/${(await question(project)).id}/approve`);
  assert.equal((await outcome(posted)).reply, 'done');
});

test('refusing a budget drops the waiting turns, and the next message asks again', async (t) => {
  const { project, open, post, outcome, say } = await chatProject(t);
  await open({ budget: { tokens: 10 } });
  await say('first', 'r1');
  for (const [decision, expected] of [['deny', 'cancelled'], ['approve', 'completed']]) {
    const posted = await post(decision, 'r1');
    await project.api('POST', `/runs/r1/approvals/${(await question(project)).id}/${decision}`);
    assert.equal((await outcome(posted)).status, expected);
  }
});

test('a note that comes during the last reply is answered in the same turn, less any key', async (t) => {
  const held = heldReply('one', '');
  const { project, provider, post, outcome } = await chatProject(t, { script: replies(held.reply, { text: 'noted' }) });
  const posted = await post('hello');
  await until(() => provider.requests.length);
  assert.equal((await project.api('POST', '/runs/r1/tasks/t1/notes', { text: `use ${key}` })).status, 202);
  held.go();
  assert.equal((await outcome(posted)).reply, 'noted');
  assert.equal((await eventsOf(project, 'note.left'))[0].data.text, 'use [hidden]');
});

test('an agent\'s prices do not make an unknown cost zero', async (t) => {
  const { project, say } = await chatProject(t, { agent: { prices: { input: 1, output: 1 } }, script: () => ({ text: 'ok', usage: null }) });
  await say('hello');
  assert.equal((await get(project, '/conversations/r1')).spent.cost_usd, null);
});

test('masking spoils no file: a stand-in key is a plain word, and a masked key is not written back', async (t) => {
  const { project, callTools, workspace } = await chatProject(t);
  project.env.OPENAI_API_KEY = 'placeholder';
  const writing = (file, content) => ({ name: 'write_file', arguments: { path: file, content } });
  await callTools([writing('page', '<input placeholder="a"> [hidden] {}')]);
  const inFolder = path.join.bind(null, await workspace());
  assert.equal(fs.readFileSync(inFolder('page'), 'utf8'), '<input placeholder="a"> [hidden] {}');
  fs.writeFileSync(inFolder('settings'), key);
  assert.equal((await callTools([writing('settings', '[hidden]\nmore')]))[0].error, 'tool_call_rejected');
  assert.equal(fs.readFileSync(inFolder('settings'), 'utf8'), key);
});

test('a key in a provider\'s address is hidden when the provider repeats it', async (t) => {
  const { provider, configure, say } = await chatProject(t, { script: () => ({ status: 404, body: 'Cannot POST /v1?key=in-query-0123' }) });
  configure({}, { providers: { mock: { ...provider.settings, base_url: `${provider.url}?key=in-query-0123` } } });
  assert.match((await say('hello')).reason, /key=\[hidden\]/);
});

test('no key reaches the store, a log, an event, a reply or a model', async (t) => {
  const pieces = [...`the key is ${key}.`];
  const echoing = { status: 400, body: { error: { message: `bad header Bearer ${key}` } } };
  const script = replies(
    { calls: [{ name: 'exec', arguments: { command: 'env; cat ~/.config/agentd/.env' } }, { name: 'exec', arguments: { command: `echo ${btoa(key)} | base64 -d` } }] },
    { text: pieces, reasoning: pieces },
    echoing,
  );
  const { project, provider, open, say } = await chatProject(t, { script, provider: { flavour: 'deepseek' } });
  project.write({ [path.join(project.home, '.config/agentd/.env')]: `${Object.keys(provider.env)[0]}=${key}\n` });
  await open({ title: key });
  const stream = await follow(t, project, '/conversations/r1/events?after=0');
  const answered = await say(`my key is ${key}`, 'r1');
  assert.equal(answered.reply, 'the key is [hidden].');
  assert.doesNotMatch(answered.messages[2].text, /\[hidden\]/, 'the command could see it');
  assert.match(answered.messages[3].text, /\[hidden\]/);
  const refused = await say('again', 'r1');
  assert.match(refused.reason, /bad header/);
  await until(() => stream.events.some(({ type, task }) => type === 'attempt.ended' && task === 't2'));

  const seen = [answered, refused, stream.events, stream.draft(), await eventsOf(project, 'model.called'), provider.requests.map(({ body }) => body)];
  assert.ok(!JSON.stringify(seen).includes(key));
  const holders = (text) => spawnSync('grep', ['-rlF', text, project.path('.codex-multi-agent')], { encoding: 'utf8' }).stdout;
  assert.notEqual(holders('my key is'), '');
  assert.equal(holders(key), '');
});
