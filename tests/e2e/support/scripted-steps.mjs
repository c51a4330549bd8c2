// Agents that act out a list of steps in a real worktree, and report each in Codex's or Claude Code's own words.
//
//   {say}, {think}      a message, a thought
//   {read}              look at a file
//   {write, content}    create a file
//   {run}               a shell command, which is really run
//   {silently}          the same, unreported
//   {end, tokens, cost} the final message, or a result report; and the totals, as that CLI counts them
import fs from 'node:fs';
import { Signals } from './runs.mjs';

/** Its source becomes the agents' program, so it may use nothing else of this file. */
async function act() {
  const [fs, path, { spawnSync }] = await Promise.all(['node:fs', 'node:path', 'node:child_process'].map((name) => import(name)));
  const print = (event) => fs.writeSync(1, `${JSON.stringify(event)}\n`);
  let id = 0;
  const item = (type, fields) => print({ type: 'item.completed', item: { id: `item_${++id}`, type, ...fields } });
  const codex = {
    start: () => print({ type: 'thread.started', thread_id: 'thread-1' }),
    say: (text) => item('agent_message', { text }),
    think: (text) => item('reasoning', { text }),
    ran: (command, output, code) => {
      print({ type: 'item.started', item: { id: `item_${id + 1}`, type: 'command_execution', command, status: 'in_progress' } });
      item('command_execution', { command, aggregated_output: output, exit_code: code, status: code ? 'failed' : 'completed' });
    },
    read: (file, text) => codex.ran(`cat ${file}`, text, 0),
    wrote: (file) => item('file_change', { changes: [{ path: path.resolve(file), kind: 'add' }], status: 'completed' }),
    end: (text, usage) => [codex.say(text), print({ type: 'turn.completed', usage })],
  };
  const block = (content) => print({ type: 'assistant', message: { id: `msg_${++id}`, content: [content], usage: { input_tokens: 1900, output_tokens: 80 } } });
  const tool = (name, input, content, is_error = false) => {
    const tool_use_id = `toolu_${id}`;
    block({ type: 'tool_use', id: tool_use_id, name, input });
    print({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id, content, is_error }] } });
  };
  const claude = {
    start: () => print({ type: 'system', subtype: 'init', session_id: 'session-1', cwd: process.cwd() }),
    say: (text) => block({ type: 'text', text }),
    think: (thinking) => block({ type: 'thinking', thinking }),
    ran: (command, output, code) => tool('Bash', { command }, output, code !== 0),
    read: (file, text) => tool('Read', { file_path: path.resolve(file) }, text),
    wrote: (file, content) => tool('Write', { file_path: path.resolve(file), content }, 'File created'),
    end: (result, usage, total_cost_usd) => print({ type: 'result', subtype: 'success', is_error: false, result, session_id: 'session-1', usage, total_cost_usd }),
  };

  const { AGENTD_RUN, AGENTD_TASK, AGENTD_ATTEMPT, AGENTD_RESULT } = process.env;
  const attempts = JSON.parse(fs.readFileSync(path.join(path.dirname(process.argv[1]), `${AGENTD_TASK}.steps`)));
  const speaker = process.argv.includes('exec') ? codex : claude;
  fs.writeFileSync(path.join(path.dirname(process.argv[1]), `${AGENTD_RUN}-${AGENTD_TASK}-${AGENTD_ATTEMPT}.prompt`), fs.readFileSync(0));
  speaker.start();
  for (const step of attempts[AGENTD_ATTEMPT - 1] ?? attempts.at(-1)) {
    if (step.say) speaker.say(step.say);
    if (step.think) speaker.think(step.think);
    if (step.read) speaker.read(step.read, fs.readFileSync(step.read, 'utf8'));
    if (step.write) {
      fs.mkdirSync(path.dirname(step.write), { recursive: true });
      fs.writeFileSync(step.write, step.content);
      speaker.wrote(step.write, step.content);
    }
    if (step.run ?? step.silently) {
      const { stdout, stderr, status } = spawnSync('sh', ['-c', step.run ?? step.silently], { encoding: 'utf8' });
      if (step.run) speaker.ran(step.run, stdout + stderr, status);
    }
    if (step.end) {
      if (step.end.summary) fs.writeFileSync(AGENTD_RESULT, JSON.stringify({ status: 'completed', ...step.end }));
      const tokens = step.tokens ?? 1000;
      speaker.end(step.end.summary ?? step.end, { input_tokens: Math.round(tokens * 0.9), output_tokens: Math.round(tokens * 0.1) }, step.cost);
    }
  }
}

/** Makes the project's `codex` and `claude` such agents. `script(task, ...attempts)` gives each attempt its steps. */
export function scriptAgents(project) {
  const signals = new Signals(project);
  const program = signals.path('agent.mjs');
  fs.writeFileSync(program, `#!${process.execPath}\nawait (${act})();\n`, { mode: 0o755 });
  project.configure({ agents: { codex: { program }, claude: { program } } });
  return { signals, script: (task, ...attempts) => fs.writeFileSync(signals.path(`${task}.steps`), JSON.stringify(attempts)) };
}
