// Scripted agents that print Codex's or Claude Code's events, and ways to see what a supervised run did.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Project, until } from './project.mjs';
import { Signals } from './runs.mjs';

const printing = (...events) => `printf '%s\\n' ${events.map((event) => `'${JSON.stringify(event)}'`).join(' ')}`;

/** Shell commands that print what each CLI does. */
export const codex = {
  starts: printing({ type: 'thread.started', thread_id: 'thread-1' }, { type: 'turn.started' }),
  says: (text) => printing({ type: 'item.completed', item: { id: 'item_1', type: 'agent_message', text } }),
  ends: (input_tokens = 100, output_tokens = 20) =>
    `${codex.says('Done.')}; ${printing({ type: 'turn.completed', usage: { input_tokens, cached_input_tokens: 0, output_tokens } })}`,
  fails: (message) => `${printing({ type: 'error', message }, { type: 'turn.failed', error: { message } })}; exit 1`,
};

export const claude = {
  starts: printing({ type: 'system', subtype: 'init', session_id: 'session-1' }),
  uses: (input_tokens) =>
    printing({ type: 'assistant', message: { id: `msg_${input_tokens}`, content: [{ type: 'text', text: 'Working.' }], usage: { input_tokens, output_tokens: 1 } } }),
  ends: (costUSD = 0.01) =>
    printing({ type: 'result', subtype: 'success', is_error: false, result: 'Done.', model_usage_since_last_result: { model: { inputTokens: 100, outputTokens: 20, costUSD } } }),
};

/** Does the work of a task that owns the folder named like itself. */
export const working = 'mkdir -p $AGENTD_TASK && echo $AGENTD_ATTEMPT >> $AGENTD_TASK/work';

export const card = (id, agent, more = {}) => ({ id, agent, objective: `Do ${id}`, allowed_paths: [`${id}/**`], ...more });

/**
 * A project with these user settings, which may depend on its signals. An agent's `script` becomes its program, which
 * first notes its prompt and that it was started.
 */
export function supervise(t, settingsFor = () => ({}), files = undefined) {
  const project = new Project(t, { files });
  const signals = new Signals(project);
  const { agents = {}, ...settings } = settingsFor(signals);
  for (const [name, { script, runtime = 'codex', ...profile }] of Object.entries(agents)) {
    const program = signals.path(`${name}.sh`);
    const opening = `${keepingPrompt(signals)}\necho ${name} $AGENTD_TASK >> ${signals.path('starts')}\n${{ codex, claude }[runtime].starts}`;
    fs.writeFileSync(program, `#!/bin/sh\n${opening}\n${script}\n`, { mode: 0o755 });
    agents[name] = { runtime, program, ...profile };
  }
  project.configure({ agents, ...settings });
  const lines = (name) => (signals.has(name) ? signals.read(name).split('\n') : []);
  return { project, signals, lines, promptOf: (id, attempt) => signals.read(`prompt-${id}-${attempt}`) };
}

export function keepingPrompt(signals) {
  return `cat > ${signals.folder}/prompt-$AGENTD_TASK-$AGENTD_ATTEMPT`;
}

export async function get(project, route) {
  const { status, body } = await project.api('GET', route);
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

export async function historyOf(project, id, field, run = 'r1') {
  return (await get(project, `/runs/${run}/tasks/${id}`)).history.map((attempt) => attempt[field]);
}

/** The one request that waits for a decision. */
export async function question(project) {
  const { items } = await get(project, '/approvals');
  assert.equal(items.length, 1, JSON.stringify(items));
  return items[0];
}

/** The events of one type so far. */
export async function eventsOf(project, type) {
  const last = (await get(project, '/status')).last_seq;
  const { url, token } = project.daemon;
  const response = await fetch(`${url}/api/v1/events?after=0`, { headers: { authorization: `Bearer ${token}`, connection: 'close' } });
  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    if (new RegExp(`^id: ${last}\n[^]*\n\n`, 'm').test((text += chunk))) break;
  }
  return [...text.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data)).filter((event) => event.type === type);
}

export const daemonPid = (project) => JSON.parse(project.read('.codex-multi-agent/daemon.json')).pid;

export function reaches(project, id, status, run = 'r1') {
  return until(async () => (await get(project, `/runs/${run}/tasks/${id}`)).status === status, `${id} to be ${status}`);
}
