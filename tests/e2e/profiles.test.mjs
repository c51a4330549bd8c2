// Built-in agents' settings through REST, and what that does to the user's config file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { agentFolder, answers, configFile } from './support/agent-folder.mjs';
import { Project } from './support/project.mjs';

function profiles(t, config) {
  const project = new Project(t);
  const write = (text) => project.write({ [configFile(project)]: text });
  if (config !== undefined) write(config);
  return {
    project,
    write,
    text: () => project.read(configFile(project)),
    get: async (name) => (await answers(200, project.api('GET', `/agents/${name}`))).settings,
    put: (name, settings, status = 200) => answers(status, project.api('PUT', `/agents/${name}`, { settings })),
  };
}

test('an agent is created, changed and removed, and its folder stays', async (t) => {
  const { project, text, get, put } = profiles(t);
  const usual = await get('builtin');
  const instructions = 'Answer: in "French"\n  # always\n\t你好 😀 \\n';
  await put('Helper', { ...usual, instructions, temperature: 0.2, tools: { ...usual.tools, exec: false } });
  assert.deepEqual(await get('helper'), { ...usual, instructions, temperature: 0.2, tools: { ...usual.tools, exec: false } });
  assert.doesNotMatch(text(), /max_steps|read_file|null/, 'what is usual is not written');
  assert.equal(fs.statSync(configFile(project)).mode & 0o777, 0o600);

  const { settings } = await put('helper', { temperature: null, instructions: '', tools: { web_fetch: true }, exec: { memory: '512M' } });
  assert.deepEqual(settings, { ...usual, tools: { ...usual.tools, exec: false, web_fetch: true }, exec: { ...usual.exec, memory: '512M' } });

  const folder = agentFolder(project, 'helper');
  folder.write({ 'MEMORY.md': '- Kept\n' });
  await answers(200, project.api('DELETE', '/agents/helper'));
  assert.equal((await answers(404, project.api('GET', '/agents/helper'))).code, 'unknown_agent');
  assert.equal(folder.read('MEMORY.md'), '- Kept\n');
});

test('only the changed lines of a YAML config change, however it was saved', async (t) => {
  const { write, text, put } = profiles(t);
  const before = `# Mine
Agents:
    # The helper
    Helper:
        runtime: builtin
        Max-Steps: 5 # enough
        instructions: |
            Be brief. # not a comment
        top_p: 0.5
        turn_timeout: 1h
    codex: {max_parallel: 2}

pool_size: 2 # few
`;
  const after = before.replace('Steps: 5', 'Steps: 7').replace(/\|\n.*\n/, '"Be long."\n').replace(/ +top_p.*\n.*\n/, '        reasoning: "high"\n');
  for (const saved of [(yaml) => yaml, (yaml) => `\uFEFF${yaml.replaceAll('\n', '\r\n')}`]) {
    write(saved(before));
    await put('helper', { max_steps: 7, instructions: 'Be long.', top_p: null, turn_timeout: null, reasoning: 'high' });
    assert.equal(text(), saved(after));
  }
});

test('flow YAML, JSON and files with nothing in them are edited too', async (t) => {
  const { project, write, text, get, put } = profiles(t);
  const helper = '{runtime: builtin, max_steps: 5, description: "a # b"}';
  for (const config of [
    `agents:\n  helper: ${helper} # mine\npool_size: 2\n`,
    `agents: {helper: ${helper}, # mine\n  codex: {}}\npool_size: 2`,
    `# mine\n{agents: {helper: ${helper}}, pool_size: 2}`,
    `---\nagents:\n  other: &shared ${helper} # mine\n  helper: *shared\npool_size: 2\n`,
    JSON.stringify({ agents: { helper: { runtime: 'builtin', max_steps: 5, description: 'a # b' } }, pool_size: 2 }, null, 4),
  ]) {
    write(config);
    await put('helper', { max_steps: null, temperature: 1 });
    await put('助手', { description: 'New' });
    const { max_steps, temperature, description } = await get('helper');
    assert.deepEqual([max_steps, temperature, description, (await get('助手')).description], [100, 1, 'a # b', 'New'], text());
    assert.equal((await answers(200, project.api('GET', '/settings'))).user.pool_size, 2);
    if (config.includes('# mine')) assert.equal(text().split('# mine').length, 2, text());
    else assert.equal(JSON.parse(text()).pool_size, 2);
  }
  for (const config of ['', '# mine', '{}', 'agents:\n', 'agents: {}\n', '{"agents": null}']) {
    write(config);
    assert.equal((await put('helper', { max_steps: 3 })).settings.max_steps, 3, config);
    assert.equal(text().includes('# mine'), config.includes('# mine'));
  }
});

test('a bad change is refused and leaves the file alone', async (t) => {
  const config = 'default_agent: helper\nagents:\n  helper:\n    runtime: builtin\n';
  const { project, text, put } = profiles(t, config);
  for (const [name, settings, expected] of [
    ['helper', { description: 'Fine', temperature: 9 }, /from 0 to 2/],
    ['helper', { temprature: 1 }, /did you mean "temperature"/],
    ['helper', { runtime: 'command' }, /unknown key/],
    ['helper', { tools: { exce: false } }, /did you mean "exec"/],
    ['helper', { mcp_servers: { docs: {} } }, /"command" or a "url"/],
    ['helper', { mcp_servers: { docs: { command: 'x', env: { KEY: '[hidden]' } } } }, /give the value/],
    ['codex', { description: 'x' }, /another program/],
    ['a%20b', {}, /name is also that of its folder/],
  ]) {
    assert.match((await put(name, settings, 400)).detail, expected);
  }
  assert.equal((await answers(409, project.api('DELETE', '/agents/helper'))).code, 'agent_in_use');
  assert.equal((await answers(400, project.api('DELETE', '/agents/codex'))).code, 'not_builtin');
  assert.equal(text(), config);
});

test("an MCP server's keys never come back, and survive an edit", async (t) => {
  const servers = {
    local: { command: 'docs', args: ['--token', 'abc123def456', '--fast'], env: { KEY: 'first-value', OLD: 'x' }, timeout: '9s' },
    remote: { url: 'https://me:second-value@docs.example/mcp', headers: { Authorization: 'third-value' } },
    gone: { command: 'gone' },
  };
  const { text, get, put } = profiles(t, JSON.stringify({ agents: { builtin: { mcp_servers: servers } } }));
  const shown = await get('builtin');
  assert.doesNotMatch(JSON.stringify(shown), /-value|abc123/);
  const { local, remote } = shown.mcp_servers;
  const reply = await put('builtin', {
    mcp_servers: { local: { ...local, args: ['-v', ...local.args], env: { KEY: '[hidden]', NEW: 'fourth-value' } }, remote },
  });
  assert.doesNotMatch(JSON.stringify(reply), /-value|abc123/);
  assert.deepEqual(JSON.parse(text()).agents.builtin.mcp_servers, {
    local: { ...servers.local, args: ['-v', ...servers.local.args], env: { KEY: 'first-value', NEW: 'fourth-value' } },
    remote: servers.remote,
  });
});

test('changes made at once all arrive', async (t) => {
  const { get, put } = profiles(t, '# Mine\n');
  const names = Array.from({ length: 8 }, (_, index) => `agent${index}`);
  await Promise.all(names.map((name) => put(name, { description: name })));
  for (const name of names) assert.equal((await get(name)).description, name);
});

test('an empty list of tools switches all off, and null all back', async (t) => {
  const { put } = profiles(t, 'agents:\n  builtin:\n    tools: [read_file]\n');
  assert.deepEqual(Object.entries((await put('builtin', { tools: [] })).settings.tools).filter(([, on]) => on), []);
  assert.equal((await put('builtin', { tools: null })).settings.tools.exec, true);
});
