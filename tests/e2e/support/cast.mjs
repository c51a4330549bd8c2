// One `command` agent that plays every role of a request from a script, and keeps the prompts that it was given.
//
// A script maps a task's id to {sh, call: [tool, arguments], say}, done in that order. Without an entry, a review
// accepts and the final answer teaches nothing.
import fs from 'node:fs';
import { Project } from './project.mjs';
import { Signals, exits } from './runs.mjs';

/** Its source becomes the agent's program, so it may use nothing else of this file. */
async function play() {
  const [fs, path, { execSync }] = await Promise.all(['node:fs', 'node:path', 'node:child_process'].map((name) => import(name)));
  const { AGENTD_RUN, AGENTD_TASK, AGENTD_URL, AGENTD_TASK_TOKEN } = process.env;
  const folder = path.dirname(process.argv[1]);
  fs.writeFileSync(path.join(folder, `${AGENTD_RUN}-${AGENTD_TASK}.prompt`), fs.readFileSync(0));
  const usual = AGENTD_TASK.endsWith('.review') ? { call: ['submit_review', { verdict: 'accept', feedback: 'Good.' }] }
    : AGENTD_TASK === 'final-answer' ? { call: ['deliver_answer', { answer: 'Done.' }] } : {};
  const part = JSON.parse(fs.readFileSync(path.join(folder, 'script.json')))[AGENTD_TASK] ?? usual;
  if (part.sh) execSync(part.sh, { stdio: 'inherit' });
  if (part.call) {
    const response = await fetch(`${AGENTD_URL}/mcp`, {
      method: 'POST',
      headers: { authorization: `Bearer ${AGENTD_TASK_TOKEN}`, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: part.call[0], arguments: part.call[1] } }),
    });
    fs.writeFileSync(path.join(folder, `${AGENTD_RUN}-${AGENTD_TASK}.reply`), await response.text());
  }
  process.stdout.write(part.say ?? '');
}

export class Cast {
  constructor(t, options) {
    this.project = new Project(t, options);
    this.signals = new Signals(this.project);
    fs.writeFileSync(this.signals.path('play.mjs'), `await (${play})();\n`);
    this.project.configure({ default_agent: 'actor', agents: { actor: { runtime: 'command', program: process.execPath, args: [this.signals.path('play.mjs')] } } });
    this.script({});
  }

  script(parts) {
    fs.writeFileSync(this.signals.path('script.json'), JSON.stringify(parts));
  }

  /** Makes a request whose plan is approved in advance, and gives the run. */
  ask(text, plan, parts = {}, flags = [], status = 0) {
    this.script({ planner: { call: ['propose_plan', { reason: 'It takes some work.', ...plan }] }, ...parts });
    return exits(status, this.project.agentd(['ask', text, '--yes', '--json', ...flags]));
  }

  prompt(run, task) {
    return this.signals.read(`${run.id}-${task}.prompt`);
  }

  /** What the daemon answered to the task's last tool call. */
  reply(run, task) {
    return this.signals.read(`${run.id}-${task}.reply`);
  }
}
