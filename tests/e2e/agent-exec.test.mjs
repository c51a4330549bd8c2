// The built-in agent's `exec`, and the keys that children do not get.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startSite, toolBench } from './support/agent-tools.mjs';
import { Project } from './support/project.mjs';
import { exits, worker } from './support/runs.mjs';

test('a command gives its output in order and its status, within bounds', async (t) => {
  const { use, refused } = await toolBench(t);
  assert.equal(await use('exec', { command: 'mkdir sub; echo out; echo err >&2; cat; printf end; exit 3' }), 'out\nerr\nend\n[the command exited with 3]');
  assert.match(await use('exec', { command: 'pwd', workdir: 'sub' }), /\/tree\/sub\n/);
  assert.match(await use('exec', { command: 'if (' }), /syntax error[^]*exited with 2/i);
  const flood = await use('exec', { command: 'seq 1000000' });
  assert.match(flood, /^1\n2\n[^]*\[6858896 bytes left out\][^]*\n1000000\n\[the command exited with 0\]$/);
  assert.ok(flood.length < 31_000);
  await refused('exec', { command: 'pwd', workdir: '..' }, 'path_forbidden');
  await refused('exec', { command: 'pwd', workdir: 'none' }, 'file_not_found');
});

test("the agent's time limit caps what a call asks for", async (t) => {
  const { use } = await toolBench(t, { agent: { exec: { timeout: '300ms' } } });
  assert.match(await use('exec', { command: 'sleep 1000', timeout: 2000 }), /timed out after 300ms/);
});

test('the memory limit counts what is used, by all processes and in the temp folder', async (t) => {
  const { use } = await toolBench(t, { agent: { exec: { memory: '100M' } } });
  const node = (code) => `node -e '${code}'`;
  const holding = (megabytes) => node(`globalThis.kept = Buffer.alloc(${megabytes} << 20, 1); setInterval(() => {}, 1000)`);
  // V8 reserves gigabytes for each such memory.
  assert.match(await use('exec', { command: node('new WebAssembly.Memory({initial: 16384}); setTimeout(() => {}, 200)') }), /exited with 0/);
  for (const command of [holding(200), `for i in 1 2 3 4; do (setsid ${holding(40)} &); done; sleep 1000`, 'head -c 150M /dev/zero > /tmp/big; sleep 1000']) {
    assert.match(await use('exec', { command }), /killed for using more than 100 MiB of memory/, command);
  }
});

test('a command has the network unless that is switched off', async (t) => {
  const site = await startSite(t, () => ({ body: 'hello' }));
  const command = `node -e 'fetch("${site.url}").then((reply) => reply.text()).then(console.log)'`;
  const offline = await toolBench(t, { agent: { exec: { network: false } } });
  assert.match(await offline.use('exec', { command }), /exited with 1; it had no network/);
  assert.equal(site.requests.length, 0);
  assert.match(await (await toolBench(t)).use('exec', { command }), /^hello/);
});

test('even with the sandbox off, a command sees its skills but no key, memory or other conversation', async (t) => {
  const { use, project, open } = await toolBench(t, { config: { sandbox: { level: 'off' } } });
  const own = path.join(project.home, '.config/agentd');
  const skill = (name) => `---\nname: ${name}\ndescription: A skill.\n---\nshown-${name}\n`;
  const other = await open();
  const files = {
    [path.join(project.home, 'dotfiles/keys')]: 'NOTE=unseen\n',
    [`${own}/agents/builtin/MEMORY.md`]: 'unseen\n',
    [`${other.workspace}/notes`]: 'unseen\n',
    [project.path('.env')]: 'A=unseen\n',
    [`${own}/skills/a/SKILL.md`]: skill('a'),
    [`${own}/agents/builtin/skills/b/SKILL.md`]: skill('b'),
    [path.join(project.home, '.agents/skills/c/SKILL.md')]: skill('c'),
  };
  project.write(files);
  fs.symlinkSync(path.join(project.home, 'dotfiles/keys'), `${own}/.env`);
  const seen = await use('exec', { command: `cat ${Object.keys(files).join(' ')} ${own}/.env ${own}/config.yaml | grep -E 'unseen|shown|providers'` });
  assert.deepEqual(seen.match(/unseen|shown-.|providers/g), ['shown-a', 'shown-b', 'shown-c']);
  for (const file of [project.path('new'), `${own}/skills/a/new`]) {
    assert.match(await use('exec', { command: `touch ${file}` }), /The sandbox refused a write to .*new.*`sandbox\.writable`/);
    assert.equal(fs.existsSync(file), false);
  }
});

test('keys are masked in what a tool returns', async (t) => {
  const { use, project, folder } = await toolBench(t, {
    config: { agents: { codex: { env: { CODEX_API_KEY: 'key-in-a-profile' } } } },
  });
  project.write({ [path.join(project.home, '.config/agentd/.env')]: 'TAVILY_API_KEY=key-for-search\nFORGE_TOKEN=key-of-some-other-kind\nREGION=a-value-that-is-no-key\n' });
  project.write({ [path.join(await folder(), 'notes')]: 'key-for-search key-of-some-other-kind key-in-a-profile a-value-that-is-no-key' });
  assert.equal(await use('read_file', { path: 'notes' }), '[hidden] [hidden] [hidden] a-value-that-is-no-key');
});

test("no child gets agentd's own keys unless pass_env or its profile passes them", (t) => {
  const project = new Project(t);
  const names = ['TAVILY_API_KEY', 'BRAVE_SEARCH_API_KEY', 'LOCAL_MODEL_KEY', 'DEEPSEEK_API_KEY', 'PLAIN'];
  for (const name of names) project.env[name] = `value-of-${name}`;
  const listing = (id) => `mkdir ${id} && env | cut -d= -f1 | grep -xE '${names.join('|')}' | sort > ${id}/seen`;
  project.configure({
    pass_env: ['BRAVE_SEARCH_API_KEY'],
    providers: { local: { dialect: 'openai', base_url: 'http://127.0.0.1:1/v1', api_key_env: 'LOCAL_MODEL_KEY' } },
    agents: { billed: { runtime: 'command', program: 'sh', args: ['-c', listing('billed')], auth: 'api_key' } },
  });
  const tasks = [worker('plain', listing('plain')), { id: 'billed', agent: 'billed', objective: 'List', allowed_paths: ['billed/**'] }];
  const run = exits(0, project.run({ task: 'List', tasks }));
  assert.equal(project.git('show', `${run.branch}:plain/seen`), 'BRAVE_SEARCH_API_KEY\nPLAIN');
  assert.equal(project.git('show', `${run.branch}:billed/seen`), 'BRAVE_SEARCH_API_KEY\nDEEPSEEK_API_KEY\nPLAIN');
});
