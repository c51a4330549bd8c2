// A scratch repository with a HOME of its own, and the built binary to use on it.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const sourceRoot = fileURLToPath(new URL('../../..', import.meta.url));
export const binary = process.env.AGENTD_BINARY ?? path.join(sourceRoot, 'build/release/agentd');

/** The binary's sanitizer, whose own memory drowns agentd's: 'address', 'thread' or undefined. */
export function sanitizer() {
  const content = fs.readFileSync(binary);
  return ['address', 'thread'].find((name) => content.includes(`__${name[0]}san_init`));
}

/** A folder of recorded data that may lie beside the checkout, or undefined. */
export function sharedFixture(name) {
  const folder = path.join(sourceRoot, '../shared/fixtures', name);
  return fs.existsSync(folder) ? folder : undefined;
}

/** Polls until `probe` gives something truthy. The limit only keeps a broken test from hanging. */
export async function until(probe, what = 'a condition') {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

export class Project {
  /** With `commit: false` the files stay uncommitted in a repository with no commits. */
  constructor(t, { files = { 'README.md': 'scratch\n' }, name = 'repo', commit = true } = {}) {
    this.base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'agentd-test-')));
    this.root = path.join(this.base, name);
    this.home = path.join(this.base, 'home');
    this.env = { HOME: this.home, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, LC_ALL: 'C' };
    fs.mkdirSync(this.root, { recursive: true });
    fs.mkdirSync(this.home);
    t.after(() => {
      this.agentd(['stop']);
      fs.rmSync(this.base, { recursive: true, force: true });
    });
    this.git('init', '--quiet', '--initial-branch=main');
    this.write(files);
    if (commit) this.commit('Start');
  }

  path(name) {
    return path.resolve(this.root, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content);
    }
  }

  /** Writes the user's config. */
  configure(settings) {
    this.write({ [path.join(this.home, '.config/agentd/config.yaml')]: JSON.stringify(settings) });
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  git(...args) {
    const result = spawnSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8' });
    assert.equal(result.status, 0, `git ${args.join(' ')}: ${result.stderr}`);
    return result.stdout.trimEnd();
  }

  /** The repository itself has no identity, as on a fresh machine. */
  commit(message) {
    this.git('add', '--all');
    this.git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--quiet', '--allow-empty', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** Runs the binary to its end. `json` is its parsed output when --json was given. */
  agentd(args, options = {}) {
    const { status, stdout, stderr } = spawnSync(binary, args, {
      cwd: this.root, env: this.env, encoding: 'utf8', timeout: 300_000, maxBuffer: 1 << 28, ...options,
    });
    return { status, stdout, stderr, json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined };
  }

  /** The same without blocking, for a test that serves or watches something meanwhile. */
  start(args, options = {}) {
    const child = spawn(binary, args, { cwd: this.root, env: this.env, ...options });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
    const done = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...output })));
    return { child, output, done };
  }

  /** Writes a run file, given as text or as a value, outside the repository. */
  runFile(definition) {
    const file = path.join(this.base, 'run.yaml');
    fs.writeFileSync(file, typeof definition === 'string' || Buffer.isBuffer(definition) ? definition : JSON.stringify(definition));
    return file;
  }

  run(definition, ...flags) {
    return this.agentd(['run', this.runFile(definition), '--json', ...flags]);
  }

  /** Starts the daemon if need be. */
  connect() {
    return (this.daemon = { url: this.agentd(['url']).stdout.trim(), token: this.agentd(['token']).stdout.trim() });
  }

  /** A REST call as the owner. */
  async api(method, route, body, headers = {}) {
    const { url, token } = this.daemon ?? this.connect();
    const response = await fetch(`${url}/api/v1${route}`, {
      method,
      // A kept connection could outlive its daemon, and the next project may get the same port.
      headers: { authorization: `Bearer ${token}`, connection: 'close', ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    // Another test's daemon may have taken the port while this one was restarted.
    if (response.status === 401 && !headers.authorization && this.connect().url !== url) return this.api(method, route, body, headers);
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }
}
