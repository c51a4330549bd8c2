// The built-in agent with a scripted provider.
import assert from 'node:assert/strict';
import { Project, until } from './project.mjs';
import { startProvider } from './provider.mjs';

export const key = 'sk-scripted-0123456789abcdef';

/** A script that gives these replies in order. */
export function replies(...list) {
  return (request) => {
    const reply = list.shift() ?? assert.fail('the model was asked once too often');
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

/** A reply that calls one tool. */
export const calling = (name, args = {}) => ({ calls: [{ name, arguments: args }] });

/** Follows an event stream. `events` grows as they come. */
export async function follow(t, project, route) {
  const { url, token } = project.daemon;
  const stop = new AbortController();
  const response = await fetch(`${url}/api/v1${route}`, { headers: { authorization: `Bearer ${token}`, connection: 'close' }, signal: stop.signal });
  const events = [];
  const read = async () => {
    let rest = '';
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop();
      events.push(...lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6))));
    }
  };
  read().catch(() => undefined); // It ends with the test or the daemon.
  t.after(() => stop.abort());
  return { events, close: () => stop.abort(), draft: () => events.filter(({ type }) => type === 'draft').map(({ data }) => data.text).join('') };
}

/**
 * A project whose agent `builtin` has the profile `agent` and the model `mock/scripted`, with the settings `model`.
 * `config` is the rest of the user config; `provider` are further options for `startProvider`. Automatic memory is off
 * unless `agent` sets `remember_every`. The daemon starts with the first call, so `project.env` can be changed until then.
 */
export async function chatProject(t, { agent, config = {}, model, script = () => ({ text: 'ok' }), files, provider: options } = {}) {
  const project = new Project(t, { files });
  const planned = [];
  const provider = await startProvider(t, { key, script: (request) => planned.shift() ?? script(request), ...options });
  Object.assign(project.env, provider.env);
  const configure = (profile, more = config) => project.configure({
    ...more,
    providers: { mock: provider.settings, ...more.providers },
    models: { default: 'mock/scripted', ...(model && { settings: { 'mock/scripted': model } }), ...more.models },
    agents: { builtin: { remember_every: 0, ...profile }, ...more.agents },
  });
  configure(agent);

  async function call(method, route, body) {
    const reply = await project.api(method, route, body);
    assert.ok(reply.status < 300, JSON.stringify(reply.body));
    return reply.body;
  }

  const open = (settings = {}) => call('POST', '/conversations', settings);
  let usual;
  const usualRun = async () => (usual ??= await open()).id;

  /** Sends a message without waiting for the answer. */
  const post = async (text, run) => call('POST', `/conversations/${run ?? await usualRun()}/messages`, { text });

  /** Waits for a turn's end. Gives its `status`, `reason`, `code`, `messages` and the `reply`. */
  async function outcome({ run, turn }) {
    const task = await until(async () => {
      const now = await call('GET', `/runs/${run}/tasks/${turn}`);
      return !['pending', 'running'].includes(now.status) && now;
    }, `the end of ${turn}`);
    const { items: messages } = await call('GET', `/conversations/${run}/messages?turn=${turn}&limit=1000`);
    const reply = messages.findLast(({ role }) => role === 'assistant')?.text;
    return { run, turn, status: task.status, reason: task.reason, code: task.history.at(-1)?.code, messages, reply };
  }

  /** One whole turn, by default in the project's one usual conversation. */
  const say = async (text, run) => outcome(await post(text, run));

  /** Has the model make these calls in a new turn. Gives their results. */
  async function callTools(calls, run) {
    planned.push({ calls }, { text: 'Done.' });
    const { messages, reason } = await say('Use your tools.', run);
    const results = messages.filter(({ role }) => role === 'tool');
    assert.equal(results.length, calls.length, reason);
    return results;
  }

  /** The usual conversation's folder. It is made by the first turn. */
  const workspace = async () => (await call('GET', `/conversations/${await usualRun()}`)).workspace;

  /** Runs a run file to its end, with `builtin` as its agent. Gives the exit `status` and the `run`. */
  async function runWith(definition) {
    const { status, stdout, stderr } = await project.start(['run', project.runFile({ agent: 'builtin', ...definition }), '--json']).done;
    return { status, stdout, stderr, run: JSON.parse(stdout) };
  }

  return { project, provider, configure, open, post, outcome, say, callTools, workspace, runWith };
}
