// Input past each limit, by every way that input enters, to a daemon and to commands that have little memory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { connect, head } from './support/crowds.mjs';
import { Project, sanitizer, until } from './support/project.mjs';
import { exits, Signals, worker } from './support/runs.mjs';
import { skillText, writeZip } from './support/skill-files.mjs';
import { daemonPid, get } from './support/supervision.mjs';
import { runLimited, serveLimited } from './support/usage.mjs';

const MiB = 1 << 20;

/** It counts all that a process may write to, the unused parts of its threads' stacks too. */
const memoryCap = 512 * MiB;

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const many = (count, item) => `[${`${item},`.repeat(count - 1)}${item}]`;
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A few lines of YAML that stand for 10 to the power of `levels` of `leaf`. */
const aliases = (levels, leaf = 'x') => `a0: &a0 ${leaf}\n${numbered(levels, (n) => `a${n + 1}: &a${n + 1} ${many(10, `*a${n}`)}\n`).join('')}`;

const attached = (fields) => ({ task: 'Large', agent: 'none', ...fields });
const withCard = (fields) => attached({ tasks: [{ id: 'a', allowed_paths: ['a'], ...fields }] });
const toolCall = (name, args) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`;

/** The ways in. Each checks that the input was refused, and gives what was said. */
function waysInto(project, limits, task) {
  const scratch = () => fs.mkdtempSync(path.join(project.base, 'input-'));

  /** A number is the size of a file of zeros, which takes no room on the disk. */
  function write(file, content) {
    project.write({ [file]: typeof content === 'number' ? '' : typeof content === 'string' ? content : JSON.stringify(content) });
    if (typeof content === 'number') fs.truncateSync(project.path(file), content);
    return file;
  }
  const file = (name, content) => write(path.join(scratch(), name), content);

  function folder(files) {
    const root = scratch();
    for (const [name, content] of Object.entries(files)) write(path.join(root, name), content);
    return root;
  }

  function command(args, { status = 2, ...options } = {}) {
    const result = runLimited(project, limits, args, options);
    exits(status, result);
    return result.stdout + result.stderr;
  }

  async function rest(route, body, headers) {
    const reply = await project.api('POST', route, body, headers);
    assert.ok([400, 413].includes(reply.status), JSON.stringify(reply.body));
    return reply.body.detail;
  }

  async function raw(line, headers, body = '') {
    const socket = await connect(project, head(project, line, { connection: 'close', ...headers }) + body);
    await until(() => socket.readableEnded, 'the answer');
    socket.destroy();
    return socket.received;
  }

  function settings(name, content) {
    write(name, content);
    try {
      return command(['run', file('run.yaml', withCard())]);
    } finally {
      fs.rmSync(project.path(name));
    }
  }

  async function result(content) {
    const source = path.join(task.signals.folder, 'result');
    write(source, content);
    const run = exits(1, project.run({ task: 'Report', max_attempts: 1, tasks: [worker('a', `cp ${source} "$AGENTD_RESULT"`)] }));
    return run.tasks[0].reason;
  }

  /** A zip file whose one entry says that it has `size` bytes. */
  function zipClaiming(name, size) {
    const zip = writeZip(path.join(scratch(), 'claim.zip'), [[name, 'x']]);
    const bytes = fs.readFileSync(zip);
    bytes.writeUInt32LE(size, bytes.indexOf('PK\x01\x02') + 24);
    fs.writeFileSync(zip, bytes);
    return zip;
  }

  return {
    file, folder, command, rest, raw, settings, result, zipClaiming,
    zip: (name, entries) => writeZip(path.join(scratch(), name), entries),
    runFile: (content) => command(['run', file('run.yaml', content)]),
    bridge: (line) => command(['mcp'], { input: `${line}\n`, status: 0 }),
    hook: (input) => command(['hook'], { input, env: { ...project.env, AGENTD_URL: project.daemon.url, AGENTD_TASK_TOKEN: task.token } }),
    userConfig: path.join(project.home, '.config/agentd/config.yaml'),
  };
}

const shellCall = (command) => JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });
const evalCase = (id, more = '') => `id: ${id}\ninput: Hello\nexpected: {output: {must_contain: [Hello]}}\n${more}`;
const tooDeep = /nested more than 64 levels/;
const tooMany = /more than 2\d{6} values/;

/** [what is too large, how it is sent, what must be said] by the way in. */
const rows = {
  HTTP: [
    ['headers', (w) => w.raw('GET /healthz', { 'x-large': 'x'.repeat(40_000) }), /^HTTP\/1.1 431/],
    ['a body', (w) => w.raw('POST /api/v1/runs', { 'content-length': 2 ** 40 }), /^HTTP\/1.1 413[^]*16 MiB/],
    ['a body in chunks', (w) => w.raw('POST /api/v1/runs', { 'transfer-encoding': 'chunked' }, `100000\r\n${'x'.repeat(MiB)}\r\n`.repeat(17)), /^HTTP\/1.1 413[^]*16 MiB/],
    ["a chunk's size line", (w) => w.raw('POST /api/v1/runs', { 'transfer-encoding': 'chunked' }, `1;${'x'.repeat(MiB)}`), /^HTTP\/1.1 400[^]*buffer overflow/],
    ['a body without a token', (w) => w.raw('POST /api/v1/runs', { 'content-length': MiB, authorization: '' }), /^HTTP\/1.1 401/],
    ['nesting', (w) => w.rest('/memory', nested(8 * MiB)), tooDeep],
    ['values', (w) => w.rest('/memory', many(5 * MiB, '{}')), tooMany],
    ['an Idempotency-Key', (w) => w.rest('/memory', { text: 'x' }, { 'idempotency-key': 'x'.repeat(256) }), /at most 255 bytes/],
    ['an environment', (w) => w.rest('/environments', { variables: btoa('x'.repeat(2 * MiB + 1)) }), /at most 2097152 bytes/],
    ['a note in memory', (w) => w.rest('/memory', { text: 'x'.repeat(4001) }), /at most 4000 bytes/],
    ['a request', (w) => w.rest('/ask', { text: 'x'.repeat(100_001) }), /at most 100000 bytes/],
  ],
  MCP: [
    ['a message', (w) => w.bridge('x'.repeat(5 * MiB)), /at most 4194304 bytes/],
    ['a batch', (w) => w.bridge(many(101, toolCall('list_tasks', '{}'))), /1 to 100 messages/],
    ['nesting', (w) => w.bridge(toolCall('create_task', nested(MiB))), tooDeep],
    ['nesting, over HTTP', (w) => w.raw('POST /mcp', { 'content-length': 2 * MiB }, nested(MiB)), tooDeep],
    ['a list', (w) => w.bridge(toolCall('create_task', `{"task":{"id":"a","verify":${many(100_001, '0')}}}`)), /at most 100000 items/],
  ],
  'the hook': [
    ['a call', (w) => w.hook('x'.repeat(16 * MiB + 1)), /over 16777216 bytes/],
    ['nesting', (w) => w.hook(nested(MiB)), tooDeep],
    ['a command', (w) => w.hook(shellCall('x'.repeat(100_001))), /longer than 100000 bytes/],
    ["a command's nesting", (w) => w.hook(shellCall(`${'$(echo '.repeat(10_000)}${')'.repeat(10_000)}`)), /nested too deeply/],
  ],
  'run files': [
    ['a file without end', (w) => w.command(['run', '/dev/zero']), /larger than 16777216 bytes/],
    ['standard input', (w) => w.command(['run', '-'], { input: 'x'.repeat(16 * MiB + 1) }), /larger than 16777216 bytes/],
    ['values in YAML', (w) => w.rest('/runs', '- a\n'.repeat(4 * MiB)), tooMany],
    ['brackets in YAML', (w) => w.rest('/runs', '['.repeat(16 * MiB)), tooDeep],
    ['one value in YAML', (w) => w.rest('/runs', many(7 * MiB, 'a')), /more than 500000 brackets/],
    ['values through aliases', (w) => w.rest('/runs', aliases(9)), tooMany],
    ['text through aliases', (w) => w.rest('/runs', aliases(4, 'x'.repeat(MiB))), /too large once its aliases/],
    ['nesting through aliases', (w) => w.rest('/runs', `a0: &a0 x\n${numbered(70, (n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`).join('')}`), tooDeep],
    ['empty documents without end', (w) => w.rest('/runs', ','), /cannot start with this character/],
    ['tasks', (w) => w.rest('/runs', `{"task":"x","tasks":${many(600_000, '{}')}}`), /at most 100000 items/],
    ["modules' paths", (w) => w.runFile(attached({ modules: numbered(10_001, (n) => `m${n}`) })), /at most 10000 paths in all/],
    ['generated cards', (w) => w.runFile(attached({ task: 'x'.repeat(MiB), modules: numbered(1000, (n) => `m${n}`) })), /cards would take more than/],
    ["a card's paths", (w) => w.runFile(withCard({ allowed_paths: numbered(1001, String) })), /at most 1000 paths/],
    ['a pattern', (w) => w.runFile(withCard({ allowed_paths: ['x'.repeat(1025)] })), /longer than 1024 bytes/],
    ["a pattern's braces", (w) => w.runFile(withCard({ allowed_paths: ['{a,b}'.repeat(200)] })), /more than 256 patterns/],
  ],
  settings: [
    ['agentd.yaml', (w) => w.settings('agentd.yaml', 2 ** 32), /agentd.yaml is larger than 16777216/],
    ['aliases in agentd.yaml', (w) => w.settings('agentd.yaml', aliases(9)), tooMany],
    ["the user's config", (w) => w.settings(w.userConfig, 2 ** 32), /config.yaml is larger than 16777216/],
    ["nesting in the user's config", (w) => w.settings(w.userConfig, `agents: ${nested(MiB)}`), tooDeep],
  ],
  results: [
    ['a file', (w) => w.result(2 ** 32), /larger than 1048576 bytes/],
    ['aliases', (w) => w.result(`summary: Done\n${aliases(2, 'x'.repeat(20_000))}`), /at most 1048576 bytes/],
    ['nesting', (w) => w.result(nested(100_000)), tooDeep],
  ],
  imports: [
    ['a file', (w) => w.command(['import', w.file('issues.jsonl', 2 ** 32)]), /at most 50 MiB/],
    ['tasks', (w) => w.command(['import', w.file('issues.jsonl', numbered(20_001, (n) => `{"id":"t${n}","title":"x"}\n`).join(''))]), /at most 20000 tasks/],
    ['lines that are no tasks', (w) => w.command(['import', w.file('issues.jsonl', '0\n'.repeat(10 * MiB))]), /more than 200000 problems/],
    ['nesting', (w) => w.command(['import', w.file('tasks.json', `{"tasks":${nested(MiB)}}`)]), tooDeep],
    ['values', (w) => w.command(['import', w.file('tasks.json', `{"tasks":${many(5 * MiB, '{}')}}`)]), tooMany],
  ],
  bundles: [
    ['the manifest', (w) => w.command(['replay', w.folder({ 'manifest.json': 2 ** 32 })]), /larger than 67108864 bytes/],
    ['nesting', (w) => w.command(['replay', w.folder({ 'manifest.json': nested(MiB) })]), tooDeep],
    ...['state.final.json', 'events.jsonl', 'attempts.jsonl'].map((name) => (
      [name, (w) => w.command(['replay', w.folder({ 'manifest.json': {}, [name]: 2 ** 32 })]), /larger than 1073741824 bytes/])),
  ],
  backups: [
    ['the manifest', (w) => w.command(['restore', w.zipClaiming('manifest.json', 2 ** 31)]), /more than 536870912 bytes once unzipped/],
    ['nesting', (w) => w.command(['restore', w.zip('backup.zip', [['manifest.json', '[', { times: MiB }]])]), tooDeep],
  ],
  'eval cases': [
    ['files together', (w) => w.command(['eval', w.folder(Object.fromEntries(numbered(100, (n) => [`${n}.yaml`, 15 * MiB])))]), /at most 16 MiB/],
    ['cases', (w) => w.command(['eval', w.folder(Object.fromEntries(numbered(1001, (n) => [`${n}.yaml`, ''])))]), /1000 cases/],
    ['aliases together', (w) => w.command(['eval', w.folder(Object.fromEntries(numbered(100, (n) => (
      [`${n}.yaml`, evalCase(n, `notes: [&a ${'x'.repeat(20_000)}, ${many(1000, '*a')}]`)]))))]), /32 MiB once their aliases/],
    ["a case's files", (w) => w.command(['eval', w.file('a.yaml', evalCase('a', `fixtures: {files: ${JSON.stringify(numbered(1001, (n) => ({ path: `${n}` })))}}`))]), /at most 1000 files/],
    ['nesting in a baseline', (w) => w.command(['eval', '--compare', w.file('before.json', nested(MiB))]), tooDeep],
  ],
  attachments: [
    ['a file', (w) => w.command(['run', w.file('run.yaml', withCard()), '--attach', w.file('large.txt', 2 ** 32)]), /larger than 50 MiB/],
    ['an upload', (w) => w.raw('POST /api/v1/attachments?name=large.txt', { 'content-length': 50 * MiB + 1 }), /^HTTP\/1.1 413[^]*50 MiB/],
    ['a workbook once unzipped', (w) => w.command(['run', w.file('run.yaml', withCard()), '--attach', w.zip('large.xlsx', [['xl/workbook.xml', ' ', { times: 51 * MiB }]])]), /once unzipped/],
  ],
  skills: [
    ['SKILL.md', (w) => w.command(['skills', 'add', w.folder({ 'SKILL.md': 2 ** 32 })]), /larger than/],
    ['a folder', (w) => w.command(['skills', 'add', w.folder({ 'SKILL.md': skillText('large'), data: 2 ** 32 })]), /100 MiB/],
    ['a zip file', (w) => w.command(['skills', 'add', w.zipClaiming('SKILL.md', 2 ** 31)]), /100 MiB/],
    ['aliases', (w) => w.command(['skills', 'add', w.folder({ 'SKILL.md': `---\n${aliases(9).replaceAll(': &', ':\n  &')}---\n` })]), tooMany],
  ],
};

test('input past a limit is refused with its reason, and the daemon goes on', async (t) => {
  const limits = [sanitizer() ? '--core=0' : `--data=${memoryCap}`];
  const project = new Project(t);
  const pid = serveLimited(project, limits);
  await t.test('the memory cap is in force', { skip: sanitizer() && 'a sanitizer reserves terabytes, so all of this runs without it' }, () => {
    assert.match(fs.readFileSync(`/proc/${pid}/limits`, 'utf8'), new RegExp(`data size +${memoryCap} `));
  });
  const signals = new Signals(project);
  exits(0, project.run({ task: 'Under way', tasks: [worker('a', `echo $AGENTD_TASK_TOKEN > ${signals.path('token')}; ${signals.awaiting('go')}`)] }, '--detach'));
  const ways = waysInto(project, limits, { signals, token: await signals.received('token') });

  for (const [way, cases] of Object.entries(rows)) {
    for (const [what, send, said] of cases) {
      await t.test(`${way}: ${what}`, async () => {
        assert.match(await send(ways), said);
        assert.equal((await get(project, '/status')).pid, pid);
      });
    }
  }
  signals.send('go');
  exits(0, project.agentd(['wait', 'r1']));
  assert.equal(daemonPid(project), pid);
});

test('bodies that arrive at once share one limit', async (t) => {
  const project = new Project(t);
  project.connect();
  const nearlyWhole = Buffer.alloc(16 * MiB - 1, ' ');
  const senders = [];
  while (senders.length < 33) {
    senders.push(await connect(project, head(project, 'POST /api/v1/memory', { 'content-length': 16 * MiB })));
    senders.at(-1).write(nearlyWhole);
  }
  assert.match((await until(() => senders.find(({ received }) => received))).received, /^HTTP\/1.1 503[^]*at most 512 MiB of bodies/);
  for (const sender of senders) sender.destroy();
  await until(async () => (await project.api('POST', '/memory', `{"text":"Room again"}${' '.repeat(15 * MiB)}`)).status === 201, 'room');
});
