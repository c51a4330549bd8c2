// Keeping a long history within the model's window. The scripted provider refuses a tool round that is not whole.
import assert from 'node:assert/strict';
import test from 'node:test';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { eventsOf, get } from './support/supervision.mjs';

const asksForSummary = ({ system }) => system.startsWith('Summarise');
const rolesOf = (messages) => new Set(messages.map(({ role }) => role));
const summarising = (script, summary = { text: 'THE SUMMARY' }) => (request) => (asksForSummary(request) ? summary : script(request));

/** Makes two calls in each of `rounds` replies, and then answers. */
function working(rounds, call) {
  let round = 0;
  return () => (++round > rounds ? { text: 'Finished.' } : { calls: [call(2 * round), call(2 * round + 1)].flatMap(({ calls }) => calls) });
}

for (const flavour of ['openai', 'anthropic', 'deepseek', 'gemini']) {
  test(`a long turn is summarised in whole rounds, and its stored history stays whole (${flavour})`, async (t) => {
    const script = summarising(working(12, (n) => calling('write_file', { path: `f${n}`, content: 'word '.repeat(300) })));
    const { project, provider, say } = await chatProject(t, { script, model: { context_window: 8000 }, provider: { flavour, contextWindow: 8000 } });
    const { status, reason, messages } = await say('THE QUESTION');
    assert.equal(status, 'completed', reason);
    assert.ok(rolesOf(messages).has('summary'));
    assert.equal(messages.filter(({ role }) => role === 'tool').length, 24);
    const last = provider.requests.at(-1).messages;
    assert.match(last[0].text, /THE SUMMARY[^]*THE QUESTION/);
    assert.ok(last.length < 25);
    assert.ok((await eventsOf(project, 'model.called')).every(({ data }) => data.code === ''), 'it overflowed first');
  });
}

test('old tool results are trimmed where that is enough, with no call to a model', async (t) => {
  const script = working(8, (n) => calling('exec', { command: `seq ${n}000 ${n}400` }));
  const { provider, say } = await chatProject(t, { script, model: { context_window: 12_000 }, provider: { contextWindow: 12_000 } });
  const { status, messages } = await say('count');
  assert.equal(status, 'completed');
  assert.deepEqual([rolesOf(messages).has('trim'), provider.requests.some(asksForSummary)], [true, false]);
  const [seen, stored] = [provider.requests.at(-1).messages, messages].map((list) => list.filter(({ role }) => role === 'tool'));
  assert.match(seen[0].text, /dropped to save room/);
  assert.match(stored[0].text, /2400/);
  assert.equal(seen.at(-1).text, stored.at(-1).text);
});

test('the reported usage decides, not the length of the text', async (t) => {
  let input = 100;
  const { provider, say } = await chatProject(t, { model: { context_window: 10_000 }, script: summarising(() => ({ text: 'ok', usage: { input, output: 1 } })) });
  for (const text of ['a', 'b', 'c']) await say(text.repeat(15_000));
  assert.ok(!provider.requests.some(asksForSummary));
  input = 9000;
  await say('d');
  await say('e');
  assert.match(provider.requests.at(-1).messages[0].text, /THE SUMMARY/);
});

test('without reported usage, a Chinese character counts as a token', async (t) => {
  const { project, provider, say } = await chatProject(t, { model: { context_window: 10_000 }, script: summarising(() => ({ text: '好', usage: null })) });
  for (const text of ['天', '地', '人']) await say(text.repeat(2500));
  assert.ok(provider.requests.some(asksForSummary));
  assert.equal((await get(project, '/conversations/r1')).spent.cost_usd, null);
});

test('when the provider finds the request too long, it is shortened and sent again', async (t) => {
  const { provider, say } = await chatProject(t, { script: summarising(() => ({ text: 'ok' })), provider: { contextWindow: 6000 } });
  await say('first '.repeat(1800));
  assert.equal((await say('second '.repeat(1800))).status, 'completed');
  assert.match(provider.requests.at(-1).messages[0].text, /THE SUMMARY\s+second/);

  assert.equal((await say('huge '.repeat(20_000))).code, 'context_too_long');
  assert.equal((await say('and now?')).status, 'completed');
});

test('a summary that fails costs no turn', async (t) => {
  const refusal = { status: 400, body: { error: { message: 'no summaries' } } };
  const { project, say } = await chatProject(t, { model: { context_window: 10_000 }, script: summarising(() => ({ text: 'ok', usage: { input: 9000, output: 1 } }), refusal) });
  await say('one '.repeat(500));
  const { status, messages } = await say('two');
  assert.deepEqual([status, rolesOf(messages).has('trim')], ['completed', true]);
  assert.match((await eventsOf(project, 'attempt.notice')).at(-1).data.text, /could not be summarised.*no summaries/);
});

test('nor does a summariser that is not set up', async (t) => {
  const { provider, configure, say } = await chatProject(t, { model: { context_window: 10_000 }, script: () => ({ text: 'ok', usage: { input: 9000, output: 1 } }) });
  configure({}, { models: { roles: { summary: 'keyless/model' } }, providers: { keyless: { ...provider.settings, api_key_env: 'NOT_SET' } } });
  await say('one '.repeat(500));
  const { status, messages } = await say('two');
  assert.deepEqual([status, rolesOf(messages).has('trim')], ['completed', true]);
});

test('the question outlives a summary also after a retry with a note', async (t) => {
  const full = { usage: { input: 9000, output: 1 } };
  const script = summarising(replies({ text: 'part', cut: 'close' }, calling('list_dir', { path: '.' }), { ...calling('exec', { command: 'seq 900' }), ...full }, { text: 'ok' }));
  const { project, provider, say, outcome } = await chatProject(t, { script, model: { context_window: 10_000 } });
  const failed = await say('THE QUESTION');
  await project.api('POST', '/runs/r1/tasks/t1/retry', { note: 'be brief '.repeat(100) });
  await outcome(failed);
  assert.match(provider.requests.at(-1).messages[0].text, /THE SUMMARY\s+THE QUESTION/);
});
