// Agents that speak to `agentd mcp`: a main agent on a pipe, and shell commands for a launched one.
import assert from 'node:assert/strict';
import readline from 'node:readline';
import { binary, Project, until } from './project.mjs';

const toolCall = (name, args) => ({ method: 'tools/call', params: { name, arguments: args } });

/** One bridge process, and so one holder of leases. */
export class Agent {
  #waiting = new Map();
  #lastId = 0;

  constructor(project, args = [], env = {}) {
    this.bridge = project.start(['mcp', ...args], { env: { ...project.env, ...env } });
    readline.createInterface({ input: this.bridge.child.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      this.#waiting.get(message.id)?.(message);
    });
    this.ended = this.bridge.done.then(({ stderr }) => ({ error: { message: `the bridge ended: ${stderr}` } }));
    project.bridges.push(this);
  }

  /** The whole JSON-RPC reply. */
  request(message) {
    const id = ++this.#lastId;
    this.bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...message })}\n`);
    return Promise.race([new Promise((resolve) => this.#waiting.set(id, resolve)), this.ended]);
  }

  /** A tool's result, whether or not it is ok. */
  async call(name, args = {}) {
    const { result, error } = await this.request(toolCall(name, args));
    if (error) return { ok: false, error: error.message };
    const value = JSON.parse(result.content[0].text);
    assert.equal(result.isError, value.ok === false);
    return value;
  }

  async ok(name, args) {
    const value = await this.call(name, args);
    assert.equal(value.ok, true, `${name}: ${JSON.stringify(value)}`);
    return value;
  }

  async refused(name, args, pattern) {
    const value = await this.call(name, args);
    assert.equal(value.ok, false, `${name} was not refused: ${JSON.stringify(value)}`);
    assert.match(value.error, pattern);
  }

  async toolNames() {
    return (await this.request({ method: 'tools/list' })).result.tools.map((tool) => tool.name).sort();
  }

  async resource(name) {
    const { result } = await this.request({ method: 'resources/read', params: { uri: `multi-agent://${name}` } });
    return JSON.parse(result.contents[0].text);
  }

  async gate(name) {
    return (await this.resource('state')).gates[name];
  }

  /** A Worker owns the folder named like itself, unless `card` says otherwise. */
  create(id, card = {}) {
    return this.ok('create_task', { task: { id, ...(card.role ? {} : { allowed_paths: [`${id}/**`] }), ...card } });
  }

  /** Records a completion that the report rules believe. */
  complete(id, result = {}, args = {}) {
    return this.ok('record_result', { result: { ...completion(id), ...result }, ...args });
  }

  async task(id, args = {}) {
    return (await this.ok('get_task', { task_id: id, ...args })).task;
  }

  reaches(id, status) {
    return until(async () => {
      const task = await this.task(id);
      return task.status === status && task;
    }, `${id} to be ${status}`);
  }

  /** The audit's violations, each as "path: reason". */
  async violations() {
    const audit = await this.call('audit_scope');
    assert.ok(audit.violations, JSON.stringify(audit));
    assert.equal(audit.ok, audit.violations.length + audit.conflicts.length === 0);
    return audit.violations.map((item) => `${item.path || item.task_id}: ${item.reason}`).sort();
  }

  /** Audits, and says whether the final report then delivers. */
  async delivers() {
    await this.call('audit_scope');
    return (await this.ok('generate_final_report')).delivered;
  }

  kill() {
    this.bridge.child.kill('SIGKILL');
    return this.ended;
  }
}

export function completion(id) {
  return { task_id: id, status: 'completed', summary: `Did ${id}`, files_read: ['README.md'] };
}

/** A project and a main agent in it. */
export function coordinate(t, files = {}) {
  const bridges = [];
  t.after(() => Promise.all(bridges.map((agent) => agent.kill())));
  const project = Object.assign(new Project(t, { files: { 'README.md': 'scratch\n', ...files } }), { bridges });
  return { project, main: new Agent(project) };
}

/** The shell command with which a launched task calls a tool and prints the reply. */
export function calling(name, args) {
  return `echo '${JSON.stringify({ jsonrpc: '2.0', id: 1, ...toolCall(name, args) })}' | '${binary}' mcp --task`;
}
