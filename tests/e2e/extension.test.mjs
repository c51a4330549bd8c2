// The editor extension's logic against the real daemon. tests/slow/editor.test.mjs has it in a real editor.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { reviewer } from './support/change-reviews.mjs';
import { askingWorker, cart, discountRun, loadModules, packExtension, requireForWeb, rounding } from './support/extension.mjs';
import { binary, Project, until } from './support/project.mjs';
import { exits } from './support/runs.mjs';
import { daemonPid, question } from './support/supervision.mjs';

const { Daemon, Repository, describeRequest, findAgentd, followLine, isYesOrNo, locate, relay, withoutLinks } =
  loadModules(['daemon', 'location', 'places', 'program', 'relay', 'repository', 'wording']);

/** A project as the extension sees it. The daemon that it starts gets this process's environment. */
async function opened(t, folderOf = (project) => project.root) {
  // Hooks run in order, and the extension must let go before its daemon is stopped.
  t.after(() => repository.dispose());
  const project = new Project(t, { files: cart });
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, project.env);
  const repository = new Repository(new Daemon(await locate(folderOf(project)), () => binary));
  const troubles = [];
  repository.on('trouble', (error) => troubles.push(error));
  return { project, repository, daemon: repository.daemon, troubles };
}

test('opening a repository makes no state; its daemon is joined, also after a stop or a crash', async (t) => {
  const { project, repository, daemon, troubles } = await opened(t, (project) => project.path('src'));
  await daemon.watch(true);
  assert.ok(!fs.existsSync(project.path('.codex-multi-agent')));

  exits(0, project.run(discountRun()));
  await until(() => repository.runs[0]?.status === 'completed', 'the run');

  const { signal } = daemon.connection;
  exits(0, project.agentd(['stop']));
  await until(() => repository.runs.length === 0, 'the stop to show');
  assert.ok(signal.aborted, 'the old port must not be sent the token');
  const onlooker = new Daemon(daemon.location, () => binary);
  await onlooker.watch(false);
  onlooker.dispose();
  assert.equal(project.agentd(['stop', '--json']).json.stopped, false);

  await daemon.start();
  const crashed = once(daemon, 'disconnected');
  process.kill(daemonPid(project), 'SIGKILL');
  await crashed;
  exits(0, project.agentd(['serve', '--detach', '--port', '0']));
  await until(() => daemon.connection?.url === project.connect().url && repository.runs.length === 1, 'the new daemon');
  assert.deepEqual(troubles, []);
});

test("a linked worktree finds its main checkout's state, and a plain folder has none", async (t) => {
  const { project, daemon } = await opened(t, (project) => {
    project.git('worktree', 'add', '--quiet', '../linked');
    return project.path('../linked');
  });
  project.connect();
  exits(0, project.agentd(['stop']));
  await daemon.watch(true);
  assert.equal(daemon.connection.token, project.daemon.token);
  assert.equal(await locate(project.home), undefined);
});

test('a finding is in a copy until its run lands, then follows its line in the checkout until it is closed', async (t) => {
  const { project, repository, daemon } = await opened(t);
  await daemon.start();
  exits(0, project.run(discountRun([rounding, { severity: 'P3', title: 'Nowhere', file: 'absent.js', line: 1 }])));
  const findings = () => repository.findings.get('r1') ?? [];
  const placed = (wanted) => until(() => findings()[0]?.place?.copy === wanted.copy && findings()[0].place.line === wanted.line && findings()[0].place);
  const copy = await placed({ copy: true, line: 5 });
  assert.match(fs.readFileSync(copy.file, 'utf8').split('\n')[4], /discounted/);
  assert.deepEqual([findings()[1].title, findings()[1].place], ['Nowhere', undefined]);

  exits(0, project.agentd(['land']));
  assert.equal((await placed({ copy: false, line: 5 })).file, project.path('src/cart.js'));
  const save = (text) => {
    project.write({ 'src/cart.js': text });
    repository.placeFindingsAgain();
  };
  save(`\uFEFF// One\n// Two\n${project.read('src/cart.js')}`.replaceAll('\n', '\r\n'));
  await placed({ copy: false, line: 7 });
  save(project.read('src/cart.js').replace('0.9', '0.8'));
  await placed({ copy: true, line: 5 });

  exits(0, project.agentd(['resolve', 'F1']));
  await until(() => findings().length === 1, 'the finding to go');
});

test('the findings of a review of the checkout stay in its files while they are edited', async (t) => {
  const { project, repository, daemon } = await opened(t);
  project.configure({ default_agent: 'picky', agents: { picky: reviewer([rounding]) } });
  project.git('switch', '--quiet', '--create', 'topic');
  project.write({ 'src/cart.js': `${project.read('src/cart.js')}\nexport const rate = 0.9;\n` });
  exits(0, project.agentd(['review', '--focus', 'all']));
  project.write({ 'src/cart.js': `// One\n${project.read('src/cart.js')}` });
  await daemon.start();
  const { place } = await until(() => repository.findings.get('r1')?.[0], 'the finding');
  assert.deepEqual(place, { file: project.path('src/cart.js'), line: 6, copy: false });
});

test('a line is followed past insertions and removals', () => {
  const places = [0, 1, 2, 3, 4, 5].map((line) => followLine('a\nb\nc\nd\n', 'b\nx\ny\nd', line));
  assert.deepEqual(places, [0, undefined, 1, undefined, 4, undefined]);
});

test("the relay adds the token, and carries only the API's requests", async (t) => {
  const { daemon } = await opened(t);
  const connection = await daemon.start();
  const send = (target, { method = 'GET', body = '', to = connection } = {}) =>
    new Promise((resolve) => {
      const replies = [];
      const call = { id: 1, method, target, headers: { authorization: 'Bearer stand-in' }, body: Buffer.from(body).toString('base64') };
      relay(to, call, (reply) => replies.push(reply) && ['end', 'failure'].includes(reply.kind) && resolve(replies));
    });
  const [head, ...rest] = await send('/api/v1/memory', { method: 'POST', body: JSON.stringify({ text: 'Prices are in 円' }) });
  assert.equal(head.status, 201);
  assert.match(Buffer.concat(rest.map(({ bytes = '' }) => Buffer.from(bytes, 'base64'))).toString(), /Prices are in 円/);
  const otherName = connection.url.replace('127.0.0.1', 'localhost');
  for (const target of ['/healthz', '/api/v1/../../mcp', `${otherName}/api/v1/status`]) {
    assert.deepEqual(await send(target), [{ kind: 'failure', id: 1 }], target);
  }
  assert.deepEqual(await send('/api/v1/status', { to: null }), [{ kind: 'failure', id: 1 }]);
});

test('a request is approved from a line of text only if that says it all', async (t) => {
  const { project } = await opened(t);
  exits(3, project.run({ task: 'Ask', tasks: [askingWorker('guide', 'See [this](command:x)')] }));
  const scope = await question(project);
  assert.match(withoutLinks(describeRequest(scope)), /docs\/\*\*.*See \[this\] \(command:x\)/);
  assert.equal(withoutLinks('[a]\u202e(command:x)\n[b](file:/y)'), '[a] (command:x) [b] (file:/y)');
  assert.ok(isYesOrNo(scope));
  const manyPaths = Array.from({ length: 100 }, (_, index) => `folder-${index}/**`);
  for (const other of [{ kind: 'plan' }, { kind: 'question' }, { code: 'not_accepted' }, { choices: ['a', 'b'] }, { scope: manyPaths }]) {
    assert.ok(!isYesOrNo({ ...scope, ...other }), JSON.stringify(other));
  }

  project.write({ '../issues.jsonl': '{"id": "a", "title": "A"}' });
  exits(0, project.agentd(['import', '../issues.jsonl']));
  const [unscoped] = (await project.api('GET', '/runs/r2/approvals')).body.items;
  assert.ok(!isYesOrNo(unscoped));
  assert.doesNotMatch(describeRequest(unscoped), /Approving/);
});

test('agentd is found by an absolute path only', async (t) => {
  const { project } = await opened(t);
  const before = process.cwd();
  process.chdir(path.dirname(binary));
  t.after(() => process.chdir(before));
  process.env.PATH = '.:';
  assert.throws(() => findAgentd(''), /not found on PATH/);
  assert.throws(() => findAgentd('./agentd'), /must be the absolute path/);
  assert.throws(() => findAgentd(project.home), /must be the absolute path/);
  const own = path.join(project.home, '.local/bin/agentd');
  fs.mkdirSync(path.dirname(own), { recursive: true });
  fs.symlinkSync(binary, own);
  for (const setting of ['', 'agentd', ' ~/.local/bin/agentd ', `"${own}"`]) assert.equal(findAgentd(setting), own);
});

test("the MCP server goes to Cursor's API, as that is documented, once for each repository", () => {
  const servers = new Map();
  const vscode = {
    cursor: { mcp: { registerServer: ({ name, server }) => servers.set(name, server), unregisterServer: (name) => servers.delete(name) } },
    workspace: { getConfiguration: () => ({ get: (_, usual) => usual }) },
    Disposable: class {},
  };
  let scanned;
  const at = (checkout) => ({ name: path.basename(checkout), daemon: { location: { checkout } } });
  const workspace = { program: '/bin/agentd', repositories: [at('/a/shop')], onScan: (listener) => (scanned = listener) };
  loadModules(['mcp'], vscode).registerMcpServers(workspace);
  scanned();
  assert.deepEqual([...servers], [['agentd', { command: '/bin/agentd', args: ['mcp', '-C', '/a/shop'], env: {} }]]);
  workspace.repositories.push(at('/b/shop'));
  scanned();
  assert.deepEqual([...servers.keys()], ['agentd-shop', 'agentd-shop-2']);
});

test("the .vsix has agentd's version and every file that it names, and leaves a repository no setting", (t) => {
  const project = new Project(t);
  const files = requireForWeb('fflate').unzipSync(fs.readFileSync(packExtension(project.base)));
  const manifest = JSON.parse(Buffer.from(files['extension/package.json']));
  assert.ok(project.agentd(['--version']).stdout.includes(manifest.version));
  const loaded = [...Buffer.from(files['extension/extension.js']).toString().matchAll(/"((?:panel|media)\/[\w.]+)"/g)].map(([, name]) => name);
  assert.ok(loaded.includes('panel/app.js'));
  for (const name of [manifest.icon, manifest.contributes.viewsContainers.activitybar[0].icon, 'panel/licences.txt', ...loaded]) {
    assert.ok(files[`extension/${name}`], name);
  }
  assert.equal(manifest.capabilities.untrustedWorkspaces.supported, false);
  for (const { scope } of Object.values(manifest.contributes.configuration.properties)) assert.equal(scope, 'machine');
});
