// install, uninstall, init and doctor, each in a scratch HOME.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import YAML from 'yaml';
import { startModel } from './support/mock-model.mjs';
import { binary, Project, sourceRoot } from './support/project.mjs';
import { agentProfiles } from './support/real-agents.mjs';

const self = fs.realpathSync(binary);
const fromJavaScript = (text) => new Function(`return (${text.replace('\uFEFF', '')}\n)`)();
const fromToml = (text) => {
  const script = 'import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.stdin.buffer.read().decode("utf-8-sig"))))';
  const result = spawnSync('python3', ['-IS', '-c', script], { input: text, encoding: 'utf8' });
  assert.equal(result.status, 0, result.stderr);
  return JSON.parse(result.stdout);
};

const clients = {
  codex: { file: '.codex/config.toml', inProject: '.codex/config.toml', keys: ['mcp_servers'], parse: fromToml },
  claude: { file: '.claude.json', inProject: '.mcp.json', keys: ['mcpServers'], skills: '.claude/skills' },
  cursor: { file: '.cursor/mcp.json', inProject: '.cursor/mcp.json', keys: ['mcpServers'] },
  vscode: { file: '.config/Code/User/mcp.json', inProject: '.vscode/mcp.json', keys: ['servers'] },
  gemini: { file: '.gemini/settings.json', inProject: '.gemini/settings.json', keys: ['mcpServers'] },
  opencode: { file: '.config/opencode/opencode.json', inProject: 'opencode.json', keys: ['mcp'] },
  openclaw: { file: '.openclaw/openclaw.json', keys: ['mcp', 'servers'], skills: '.openclaw/skills' },
  hermes: { file: '.hermes/config.yaml', keys: ['mcp_servers'], skills: '.hermes/skills', parse: (text) => YAML.parse(text) },
};

const parse = (client, text) => (clients[client].parse ?? fromJavaScript)(text);
const serversIn = (client, value) => clients[client].keys.reduce((map, key) => map?.[key], value);
const entryIn = (client, text) => serversIn(client, parse(client, text))?.agentd;
const commandOf = (entry) => [entry.command, entry.args ?? []].flat();

/** The settings without agentd's entry, nor the maps that this leaves empty. */
function otherSettings(client, text) {
  const prune = (map, [key, ...rest]) => {
    if (!map) return undefined;
    if (rest.length === 0 || !(map[key] = prune(map[key], rest))) delete map[key];
    return Object.keys(map).length > 0 ? map : undefined;
  };
  return prune(parse(client, text), [...clients[client].keys, 'agentd']);
}

/** Every name below a folder, with the bytes of the files. */
function snapshot(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => !name.startsWith('.git/'));
  const content = (file) => (fs.lstatSync(file).isFile() ? fs.readFileSync(file, 'latin1') : null);
  return Object.fromEntries(names.map((name) => [name, content(path.join(folder, name))]));
}

class Machine extends Project {
  inHome(name) {
    return path.join(this.home, name);
  }

  writeHome(name, content) {
    this.write({ [this.inHome(name)]: content });
    return this.inHome(name);
  }

  /** Runs a command that must succeed, and gives its JSON. */
  ok(...args) {
    const result = this.agentd([...args, '--json']);
    assert.equal(result.status, 0, result.stdout);
    return result.json;
  }

  /** Runs a command that must be refused and change nothing, and gives its error. */
  refused(...args) {
    const before = snapshot(this.base);
    const result = this.agentd([...args, '--json']);
    assert.equal(result.status, 2, result.stdout + result.stderr);
    assert.deepEqual(snapshot(this.base), before);
    return result.json.error;
  }

  forgetReceipts() {
    fs.rmSync(this.inHome('.local'), { recursive: true });
  }

  addProgram(name, script) {
    const file = path.join(this.base, 'bin', name);
    this.write({ [file]: `#!/bin/sh\n${script}\n` });
    fs.chmodSync(file, 0o755);
    this.env.PATH = `${path.dirname(file)}:${this.env.PATH}`;
  }

  doctor(options) {
    const { status, json } = this.agentd(['doctor', '--json'], options);
    assert.equal(json.ok, status === 0);
    for (const check of json.checks) assert.equal(check.mend === '', check.status === 'ok', check.name);
    return { status, ...Object.fromEntries(json.checks.toReversed().map((check) => [check.name, check])) };
  }
}

describe('install and uninstall', () => {
  for (const [client, { file, inProject, skills = '.agents/skills' }] of Object.entries(clients)) {
    for (const flags of inProject ? [[], ['--project']] : [[]]) {
      test(`${[client, ...flags].join(' ')} on a fresh machine`, (t) => {
        const machine = new Machine(t);
        const [root, name] = flags.length > 0 ? [machine.root, inProject] : [machine.home, file];
        const fresh = snapshot(machine.base);
        const planned = machine.ok('install', client, '--dry-run', ...flags).changes;
        assert.deepEqual(snapshot(machine.base), fresh);

        const { changes } = machine.ok('install', client, ...flags);
        assert.deepEqual(changes, planned.map(({ action, path }) => ({ action, path })));
        assert.equal(machine.read(path.join(root, name)), planned[0].setting);
        assert.deepEqual(commandOf(entryIn(client, planned[0].setting)), [self, 'mcp']);
        assert.deepEqual(snapshot(path.join(root, skills)), snapshot(path.join(sourceRoot, 'skills')));

        const installed = snapshot(machine.base);
        assert.deepEqual(machine.ok('install', client, ...flags).changes, []);
        assert.equal(machine.ok('uninstall', client, '--dry-run', ...flags).changes.length, changes.length);
        assert.deepEqual(snapshot(machine.base), installed);

        machine.ok('uninstall', client, ...flags);
        assert.deepEqual(machine.ok('uninstall', client, ...flags).changes, []);
        assert.deepEqual(snapshot(machine.base), fresh);
      });
    }
  }

  // With `true`, the bytes come back even without the receipts, as when the file has been saved since.
  const layouts = [
    ['cursor', '{}'],
    ['cursor', '{ "mcpServers": { } }\n'],
    ['cursor', '{"z":1,"mcpServers":{"other":{"command":"x"}},"a":[1.50,1e3]}', true],
    ['cursor', '{\n\t"mcpServers": {\n\t\t"other": {"command": "a\\"}//"} // why\n\t}\n}\n', true],
    ['vscode', '// top\n{\n    /* "servers": {} */\n    "inputs": [1, 2,],\n    "servers": {\n        "a": {},\n    },\n}\n// end', true],
    ['vscode', '{\n  "servers": {\n    // none yet\n  }\n}\n', true],
    ['claude', '{\n  "projects": {"/a": {"mcpServers": {"agentd": {}}}},\n  "history": "half \\ud83d é"\n}', true],
    ['openclaw', "{\n  agents: { port: 0x10, name: 'it\\'s }' }, // mine\n  mcp: { servers: { a: { command: 'a' }, }, },\n}\n", true],
    ['codex', 'model = "o3" # mine'],
    ['codex', '# mine\nnote = """\n[mcp_servers.agentd]\n"""\n\n[mcp_servers.other]\nargs = [\n  ["]"], # [\n]\n\n[projects."/a.b"]\ntrust_level = \'trusted\'\n', true],
    ['codex', 'mcp_servers.other.command = "x"\n', true],
    ['hermes', 'model: a # mine'],
    ['hermes', 'mcp_servers: {} # none\nmodel: a\n'],
    ['hermes', 'mcp_servers:\nmodel: a\n'],
    ['hermes', '---\n# mine\nsoul: |\n  mcp_servers:\n    agentd: 1\ntoolsets:\n- web\n', true],
    ['hermes', 'mcp_servers:\n    other:\n        command: x\n        args:\n        - a\n\n# next\nmodel: a\n', true],
  ];
  for (const [client, clean, isExactWithoutReceipts] of layouts) {
    test(`${client} keeps ${JSON.stringify(clean).slice(0, 60)}`, (t) => {
      const machine = new Machine(t);
      for (const original of [clean, `\uFEFF${clean.replaceAll('\n', '\r\n')}`]) {
        const file = machine.writeHome(clients[client].file, original);
        machine.ok('install', client);
        const text = machine.read(file);
        assert.deepEqual(commandOf(entryIn(client, text)), [self, 'mcp']);
        assert.deepEqual(otherSettings(client, text), otherSettings(client, original));
        assert.equal(text.startsWith('\uFEFF'), original.startsWith('\uFEFF'));
        assert.doesNotMatch(text, original.includes('\r') ? /[^\r]\n/ : /\r/);
        for (const comment of original.match(/(# |\/\/ |\/\* )\S+/g) ?? []) assert.ok(text.includes(comment), comment);
        machine.ok('uninstall', client);
        assert.equal(machine.read(file), original);

        machine.ok('install', client);
        machine.forgetReceipts();
        machine.ok('uninstall', client);
        assert.equal(entryIn(client, machine.read(file)), undefined);
        assert.deepEqual(otherSettings(client, machine.read(file)), otherSettings(client, original));
        if (isExactWithoutReceipts) assert.equal(machine.read(file), original);
      }
    });
  }

  const refusals = [
    ['cursor', '{\n"mcpServers": {\n"a": 1 "b": 2}}', /mcp\.json:3: expected a comma/],
    ['cursor', '{"a": "unfinished', /closing quote/],
    ['cursor', '{bare: 1}', /quoted key/],
    ['cursor', '[1]', /map of settings/],
    ['cursor', '['.repeat(100_000), /nested more than/],
    ['cursor', ' '.repeat(17 << 20), /larger than/],
    ['cursor', Buffer.from('\uFEFF{}', 'utf16le'), /UTF-8/],
    ['cursor', '{"mcpServers": ["a"]}', /cannot be changed safely/],
    ['cursor', '{"mcpServers": "a"}', /cannot be changed safely/],
    ['cursor', '{"mcpServers": {"agentd": {"url": "http://127.0.0.1:1/"}}}', /another server/],
    ['codex', 'a = 1\nb = \n', /config\.toml:2:/],
    ['codex', '[$]\n', /config\.toml:1:/],
    ['codex', `${'a.'.repeat(100_000)}a = 1\n`, /nested more than/],
    ['codex', 'mcp_servers = { other = { command = "x" } }\n', /cannot be changed safely/],
    ['hermes', 'a: [1\n', /config\.yaml:\d/],
    ['hermes', 'mcp_servers: {other: {command: x}}\n', /cannot be changed safely/],
    ['hermes', 'mcp_servers: &shared\n  other: {command: x}\ncopy: *shared\n', /cannot be changed safely/],
  ];
  for (const [client, text, reason] of refusals) {
    test(`${client} refuses ${JSON.stringify(String(text).slice(0, 50))}`, (t) => {
      const machine = new Machine(t);
      const file = machine.writeHome(clients[client].file, text);
      const { message } = machine.refused('install', client);
      assert.match(message, reason);
      assert.ok(message.includes(file), message);
      assert.deepEqual(commandOf(entryIn(client, message.split('\n\n').at(-1))), [self, 'mcp']);
    });
  }

  test('a mistaken command line is refused', (t) => {
    const machine = new Machine(t);
    assert.match(machine.refused('install', 'codx').message, /did you mean "codex"/);
    assert.equal(machine.refused('install', 'hermes', '--project').code, 'no_project_scope');
    assert.equal(machine.refused('-C', machine.home, 'install', 'codex', '--project').code, 'not_a_repository');
  });

  test('a broken second file leaves the first alone, and uninstall leaves a broken file alone', (t) => {
    const machine = new Machine(t);
    machine.writeHome('.claude/settings.json', '{"permissions": ');
    assert.match(machine.refused('install', 'claude').message, /settings\.json:1[^]*mcp__agentd/);
    machine.ok('install', 'cursor');
    fs.appendFileSync(machine.inHome(clients.cursor.file), '}');
    assert.match(machine.refused('uninstall', 'cursor').message, /remove mcpServers\.agentd by hand/);
  });

  test('a write that fails takes back the earlier ones', (t) => {
    const machine = new Machine(t);
    machine.writeHome(clients.codex.file, 'model = "a"\n');
    machine.writeHome('.agents', 'a file in place of the folder');
    const before = snapshot(machine.home);
    const { status, stderr } = machine.agentd(['install', 'codex']);
    assert.equal(status, 1);
    assert.match(stderr, /\.agents[^]*No file was changed/);
    assert.deepEqual(snapshot(machine.home), before);
  });

  test('links and permissions stay, and a read-only file is not replaced', (t) => {
    const machine = new Machine(t);
    const real = machine.writeHome('dotfiles/claude.json', '{"a": 1}\n');
    fs.chmodSync(real, 0o664);
    fs.symlinkSync('dotfiles/claude.json', machine.inHome('.claude.json'));
    machine.ok('install', 'claude');
    assert.ok(entryIn('claude', machine.read(real)));
    assert.equal(fs.statSync(real).mode & 0o777, 0o664);
    machine.ok('uninstall', 'claude');
    assert.equal(fs.readlinkSync(machine.inHome('.claude.json')), 'dotfiles/claude.json');
    assert.equal(machine.read(real), '{"a": 1}\n');
    fs.chmodSync(real, 0o444);
    assert.equal(machine.refused('install', 'claude').code, 'read_only');
  });

  test("a repository's links cannot lead a write out of it", (t) => {
    const machine = new Machine(t);
    fs.symlinkSync(machine.inHome('absent.json'), machine.path('.mcp.json'));
    fs.symlinkSync(machine.inHome('absent'), machine.path('.agents'));
    fs.symlinkSync(machine.writeHome('notes', 'mine\n'), machine.path('AGENTS.md'));
    assert.equal(machine.refused('install', 'claude', '--project').code, 'outside_repository');
    assert.equal(machine.refused('install', 'codex', '--project').code, 'outside_repository');
    assert.equal(machine.refused('init', '--agents-md').code, 'outside_repository');
  });

  test("the clients' own variables say where their files are", (t) => {
    const machine = new Machine(t);
    const places = {
      codex: ['CODEX_HOME', 'config.toml'], claude: ['CLAUDE_CONFIG_DIR', '.claude.json'], hermes: ['HERMES_HOME', 'config.yaml'],
      gemini: ['GEMINI_CLI_HOME', '.gemini/settings.json'], openclaw: ['OPENCLAW_STATE_DIR', 'openclaw.json'],
      vscode: ['XDG_CONFIG_HOME', 'Code/User/mcp.json'], opencode: ['XDG_CONFIG_HOME', 'opencode/opencode.jsonc'],
    };
    for (const [client, [variable, name]] of Object.entries(places)) {
      machine.env[variable] = path.join(machine.base, variable);
      const file = path.join(machine.env[variable], name);
      machine.write({ [file]: '' });
      machine.ok('install', client);
      assert.ok(entryIn(client, machine.read(file)), client);
    }
    assert.deepEqual(fs.readdirSync(machine.home).sort(), ['.agents', '.local']);
  });

  test('installing again corrects a moved binary and keeps what the user put in the entry', (t) => {
    const machine = new Machine(t);
    const entries = {
      codex: '[mcp_servers.agentd]\ncommand = "/gone/agentd"\nargs = ["mcp"]\nrequired = false # mine\n\n[mcp_servers.agentd.env]\nA = "1"\n\n[tui]\nb = 2\n',
      cursor: '{"mcpServers": {"agentd": {"command": "/gone/agentd", "args": ["mcp"], "env": {"A": "1"}}}, "tui": {"b": 2}}',
      opencode: '{"mcp": {"agentd": {"command": ["/gone/agentd", "mcp"], "env": {"A": "1"}}}, "tui": {"b": 2}}',
      hermes: 'mcp_servers:\n  agentd:\n    command: /gone/agentd\n    args:\n    - mcp\n    env:\n      A: "1"\ntui:\n  b: 2\n',
    };
    for (const [client, text] of Object.entries(entries)) {
      const file = machine.writeHome(clients[client].file, text);
      machine.ok('install', client);
      const entry = entryIn(client, machine.read(file));
      assert.deepEqual([commandOf(entry), entry.env], [[self, 'mcp'], { A: '1' }]);
      assert.equal(entry.required, entryIn(client, text).required);
      machine.ok('uninstall', client);
      assert.deepEqual(parse(client, machine.read(file)), { tui: { b: 2 } });
    }
  });

  test('settings saved after an install outlive the uninstall', (t) => {
    const machine = new Machine(t);
    machine.ok('install', 'codex');
    fs.appendFileSync(machine.inHome(clients.codex.file), '# mine\n[tui]\nb = 2\n');
    machine.ok('uninstall', 'codex');
    assert.equal(machine.read(machine.inHome(clients.codex.file)), '# mine\n[tui]\nb = 2\n');

    const settings = machine.writeHome('.claude/settings.json', '{"permissions": {"allow": ["Read"]}}');
    machine.ok('install', 'claude');
    assert.deepEqual(JSON.parse(machine.read(settings)).permissions.allow, ['Read', 'mcp__agentd']);
    fs.writeFileSync(settings, '{"permissions": {"allow": ["Read", "mcp__agentd", "Edit"]}}');
    machine.ok('uninstall', 'claude');
    assert.equal(machine.read(settings), '{"permissions": {"allow": ["Read", "Edit"]}}');
  });

  test('a permission that the user gave stays', (t) => {
    const machine = new Machine(t);
    machine.writeHome('.claude/settings.json', '{"permissions": {"allow": ["mcp__agentd"]}}');
    const before = snapshot(machine.home);
    machine.ok('install', 'claude');
    machine.ok('uninstall', 'claude');
    assert.deepEqual(snapshot(machine.home), before);
  });

  test('shared skills stay until their last client goes', (t) => {
    const machine = new Machine(t);
    fs.mkdirSync(machine.inHome('.agents/skills'), { recursive: true });
    fs.mkdirSync(machine.inHome('.claude'));
    fs.symlinkSync('../.agents/skills', machine.inHome('.claude/skills'));
    const before = snapshot(machine.home);
    for (const client of ['codex', 'cursor', 'claude']) machine.ok('install', client);
    assert.match(machine.ok('uninstall', 'codex').notes[0], /stay for Claude Code, Cursor/);
    machine.ok('uninstall', 'cursor');
    assert.deepEqual(snapshot(machine.inHome('.agents/skills')), snapshot(path.join(sourceRoot, 'skills')));
    machine.ok('uninstall', 'claude');
    assert.deepEqual(snapshot(machine.home), before);
  });

  test("edited skill files, added ones, and another's skill of the same name are kept", (t) => {
    const machine = new Machine(t);
    const skill = '.agents/skills/multi-agent-coding';
    machine.ok('install', 'codex');
    machine.writeHome(`${skill}/SKILL.md`, 'edited');
    machine.writeHome(`${skill}/mine.md`, 'added');
    for (const verb of ['install', 'uninstall']) assert.match(machine.ok(verb, 'codex').notes[0], /kept .*SKILL\.md/);
    const mine = { 'SKILL.md': 'edited', 'mine.md': 'added' };
    assert.deepEqual(snapshot(machine.inHome(skill)), mine);
    assert.match(machine.ok('install', 'codex').notes[0], /did not write; move it away/);
    assert.deepEqual(snapshot(machine.inHome(skill)), mine);
  });

  test("an older version's skill files are replaced or removed", (t) => {
    const machine = new Machine(t);
    machine.ok('install', 'codex');
    const receiptsFile = machine.inHome('.local/state/agentd/installed.json');
    const receipts = JSON.parse(machine.read(receiptsFile));
    for (const name of ['SKILL.md', 'dropped.md']) {
      const file = machine.writeHome(`.agents/skills/multi-agent-coding/${name}`, 'old');
      receipts.files[file] = { created: true, sha256: createHash('sha256').update('old').digest('hex') };
    }
    fs.writeFileSync(receiptsFile, JSON.stringify(receipts));
    machine.ok('install', 'codex');
    assert.deepEqual(snapshot(machine.inHome('.agents/skills')), snapshot(path.join(sourceRoot, 'skills')));
  });
});

describe('the real clients', () => {
  const headless = {
    codex: ['exec', '--json', 'List the tasks.'],
    claude: ['-p', '--output-format', 'json', 'List the tasks.'],
  };

  async function runClient(machine, profile, args) {
    const options = { cwd: machine.root, env: { ...machine.env, ...profile.env }, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn(profile.program, [...profile.args, ...args], options);
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    assert.equal((await once(child, 'close'))[0], 0, output);
    return output;
  }

  for (const [client, variable] of [['codex', 'CODEX_HOME'], ['claude', 'CLAUDE_CONFIG_DIR']]) {
    for (const isMoved of [false, true]) {
      test(`${client} finds the server and the skill${isMoved ? ` with ${variable}` : ''}`, async (t) => {
        const machine = new Machine(t);
        if (isMoved) fs.mkdirSync((machine.env[variable] = machine.inHome('moved')));
        const model = await startModel(t, [{ mcp: 'list_tasks' }, { text: 'done' }]);
        const profile = agentProfiles(model)[client];
        machine.ok('install', client);
        assert.ok((await runClient(machine, profile, ['mcp', 'list'])).includes(self));
        await runClient(machine, profile, headless[client]);
        assert.match(JSON.stringify(model.turns[0].body), /multi-agent-coding/);
        assert.match(model.turns.at(-1).results[0], /count\\?": ?0/);
        machine.ok('uninstall', client);
        assert.ok(!(await runClient(machine, profile, ['mcp', 'list'])).includes(self));
      });
    }
  }
});

describe('init', () => {
  const files = {
    'package.json': '{"scripts": {"test": "node --test"}}', 'package-lock.json': '{}', '.gitignore': 'cache/\n', 'cache/a': '',
    'api/a.js': '', 'my café/a.js': '', 'true/a.js': '', 'a"b/a.js': '', '{a,b}/a.js': '', '.github/a': '', 'vendor/a': '',
  };

  test('writes what it detects, and a run reads it back', (t) => {
    const machine = new Machine(t, { files });
    assert.equal(machine.ok('-C', 'api', 'init').created, true);
    const modules = ['api', 'my café', 'true'].map((name) => ({ name, paths: [`${name}/**`] }));
    assert.deepEqual(YAML.parse(machine.read('agentd.yaml')), { verify: ['npm test'], setup: ['npm ci'], modules });
    assert.equal(machine.git('status', '--porcelain', '--ignored'), '?? agentd.yaml\n!! cache/');
    const { tasks } = machine.run({ task: 'Tidy', agent: 'none' }, '--dry-run').json;
    const scopes = tasks.filter(({ role }) => role === 'Worker').map((task) => task.allowed_paths);
    assert.deepEqual(scopes, modules.map(({ paths }) => paths));
  });

  test('with nothing to detect it writes only comments, whose examples are valid', (t) => {
    const machine = new Machine(t, { commit: false });
    machine.ok('init');
    assert.equal(YAML.parse(machine.read('agentd.yaml')), null);
    assert.equal(machine.doctor()['project config'].status, 'ok');
    machine.write({ 'agentd.yaml': machine.read('agentd.yaml').replace(/^# (\w+:| {2}-)/gm, '$1') });
    assert.equal(YAML.parse(machine.read('agentd.yaml')).timeout, '30m');
    assert.equal(machine.doctor()['project config'].status, 'ok');
  });

  test('never overwrites, and adds the conventions once', (t) => {
    const machine = new Machine(t, { files: { 'agentd.yaml': 'verify: [mine]', 'CLAUDE.md': '\uFEFF# Mine\r\ntext' } });
    fs.symlinkSync('CLAUDE.md', machine.path('AGENTS.md'));
    assert.deepEqual(machine.ok('init'), { ok: true, path: machine.path('agentd.yaml'), created: false, agents_md: 'absent' });
    assert.equal(machine.ok('init', '--agents-md').agents_md, 'added');
    const text = machine.read('CLAUDE.md');
    assert.match(text, /^\uFEFF# Mine\r\ntext\r\n\r\n<!-- agentd:roles -->\r\n[^]*Reviewer/);
    assert.equal(machine.ok('init', '--agents-md').agents_md, 'present');
    assert.deepEqual([machine.read('AGENTS.md'), machine.read('agentd.yaml')], [text, 'verify: [mine]']);
  });

  test('asks about the conventions on a terminal', (t) => {
    const machine = new Machine(t);
    for (const [input, isAdded] of [['\n', false], ['Y\n', true]]) {
      const options = { input, cwd: machine.root, env: { ...machine.env, AGENTD: binary }, encoding: 'utf8' };
      const { stdout } = spawnSync('script', ['-qec', 'stty cols 80 rows 24; "$AGENTD" init', '/dev/null'], options);
      assert.match(stdout, /AGENTS\.md\? \[y\/N\]/);
      assert.equal(fs.existsSync(machine.path('AGENTS.md')), isAdded);
    }
  });
});

describe('doctor', () => {
  test('works in and outside a repository, and writes nothing', (t) => {
    const machine = new Machine(t);
    const before = snapshot(machine.base);
    const inside = machine.doctor();
    assert.deepEqual([inside.status, inside.git.status, inside.repository.status, inside.verify.status], [0, 'ok', 'ok', 'warning']);
    assert.match(inside.daemon.detail, /not running/);
    const outside = machine.doctor({ cwd: machine.home });
    assert.deepEqual([outside.status, outside.repository.status, outside.daemon], [0, 'warning', undefined]);
    assert.match(machine.agentd(['doctor']).stdout, /^ok +git +git version[^]*to mend: [^]*Nothing is broken/);
    assert.deepEqual(snapshot(machine.base), before);
    const { url } = machine.connect();
    assert.ok(machine.doctor().daemon.detail.includes(url));
  });

  const faults = [
    ['git', /2\.37\.9 is too old/, (machine) => machine.addProgram('git', 'echo git version 2.37.9')],
    ['git', /not in PATH/, (machine) => (machine.env.PATH = machine.home)],
    ['project config', /agentd\.yaml:1.*verify/, (machine) => machine.write({ 'agentd.yaml': 'verfy: [a]' })],
    ['user config', /config\.yaml:1/, (machine) => machine.writeHome('.config/agentd/config.yaml', 'agnts: {}')],
    ['agent mine', /absent is not in PATH/, (machine) => machine.writeHome('.config/agentd/config.yaml', 'default_agent: mine\nagents: {mine: {program: absent}}')],
    ['model builtin', /no model/, (machine) => machine.writeHome('.config/agentd/config.yaml', 'default_agent: builtin')],
    ['model mine', /no model/, (machine) => machine.writeHome('.config/agentd/config.yaml', 'agents: {mine: {runtime: builtin}}')],
    ['verify', /needs absent/, (machine) => machine.write({ 'agentd.yaml': 'verify: [absent --all]' })],
    ['setup', /needs \.\/absent/, (machine) => machine.write({ 'agentd.yaml': 'setup: [./absent]' })],
    ['client cursor', /runs \/gone\/agentd/, (machine) => machine.write({ '.cursor/mcp.json': '{"mcpServers": {"agentd": {"command": "/gone/agentd", "args": ["mcp"]}}}' })],
  ];
  for (const [name, detail, plant] of faults) {
    test(`${name} is broken: ${detail.source}`, (t) => {
      const machine = new Machine(t);
      plant(machine);
      const report = machine.doctor();
      assert.deepEqual([report.status, report[name].status], [1, 'broken']);
      assert.match(report[name].detail, detail);
    });
  }

  test('the built-in agent needs no model until it is used, and a key in the key file gives it one', (t) => {
    const machine = new Machine(t);
    const report = machine.doctor();
    assert.deepEqual([report['model builtin'].status, report.libcurl.status], ['ok', 'ok']);
    assert.match(report['model builtin'].detail, /^none/);
    machine.writeHome('.config/agentd/config.yaml', 'default_agent: builtin');
    machine.writeHome('.config/agentd/.env', 'OPENAI_API_KEY=dummy-key-for-a-test');
    assert.match(machine.doctor()['model builtin'].detail, /set up/);
  });

  test("the shell's own commands, and programs that setup may install, are not broken", (t) => {
    const machine = new Machine(t, { files: { 'agentd.yaml': 'setup: ["cd a && true"]\nverify: [absent, "A=1 make"]' } });
    const report = machine.doctor();
    assert.deepEqual([report.status, report.setup.status, report.verify.status], [0, 'ok', 'warning']);
  });

  test('follows a client from absent to ready, and its advice mends what is lost', (t) => {
    const machine = new Machine(t);
    const check = () => machine.doctor()['client claude'];
    machine.addProgram('claude', 'exit 1');
    const damages = [
      [/not installed/, () => {}],
      [/skills are missing/, () => fs.rmSync(machine.inHome('.claude/skills'), { recursive: true })],
      [/not allowed/, () => machine.writeHome('.claude/settings.json', '{}')],
      [/not there/, () => machine.writeHome('.claude.json', machine.read(machine.inHome('.claude.json')).replace(self, '/gone/agentd'))],
    ];
    for (const [detail, damage] of damages) {
      damage();
      assert.match(check().detail, detail);
      machine.ok(...check().mend.match(/`agentd (.*)`/)[1].split(' '));
      assert.equal(check().status, 'ok');
    }
    machine.writeHome('.claude/skills/multi-agent-coding/SKILL.md', 'edited');
    assert.match(check().detail, /edited/);
    machine.writeHome('.claude.json', '{');
    assert.match(check().detail, /\.claude\.json:1/);
  });

  test('check_readiness tells an agent the same', async (t) => {
    const machine = new Machine(t);
    machine.ok('install', 'cursor');
    machine.ok('install', 'codex');
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: binary, args: ['mcp'], cwd: machine.root, env: machine.env }));
    const check = async (args) => JSON.parse((await client.callTool({ name: 'check_readiness', arguments: args })).content[0].text);
    const [all, one, unknown] = await Promise.all([{}, { client: 'cursor' }, { client: 'codx' }].map(check)).finally(() => client.close());
    assert.deepEqual([all.ok, all.all_ready, one.all_ready, unknown.ok], [true, false, true, false]);
    assert.deepEqual(all.clients.map((report) => report.client), Object.keys(clients));
    assert.deepEqual(all.clients.slice(1, 3).map(({ verdict }) => verdict.level), ['missing', 'ready']);
    assert.equal(all.clients[0].bridge_ready, true);
    assert.match(all.clients[1].next_steps[0], /agentd install claude/);
  });
});
