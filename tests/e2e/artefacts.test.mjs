// Folder runs, their files, commands on those files, and previews.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setUp } from './support/browser.mjs';
import { Project, until } from './support/project.mjs';
import { exits, isAlive, Signals, worker } from './support/runs.mjs';

const anywhere = (id, command, more) => ({ id, command, allowed_paths: ['**/*'], ...more });
const inFolder = (...tasks) => ({ task: 'Make things', workspace: 'folder', max_attempts: 1, tasks });
const cli = (project) => (status, ...args) => exits(status, project.agentd([args[0], '--json', ...args.slice(1)]));
const paths = (list) => list.items.map((file) => file.path);

/** A shell command that writes these files. */
const writing = (files) => Object.entries(files)
  .map(([name, content]) => `mkdir -p '${path.dirname(name)}' && echo ${Buffer.from(content).toString('base64')} | base64 -d > '${name}'`).join(' && ');

/** Sends the path as it is, and needs no resolver for names below localhost. */
async function visit(address, target, headers = {}) {
  const { host, port, pathname } = new URL(address);
  const [response] = await once(http.get({ host: '127.0.0.1', port, path: target ?? pathname, agent: false, headers: { host, ...headers } }), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test('a folder run', async (t) => {
  const project = new Project(t);
  const agentd = cli(project);
  project.write({
    [path.join(project.home, '.config/git/ignore')]: '*.pdf\n',
    [path.join(project.home, '.gitconfig')]: '[core]\nautocrlf = input\n',
    '.git/info/exclude': 'dist/\n',
  });
  const made = {
    ' lead.txt': 'spaced',
    '.gitattributes': '*.pdf export-ignore\n*.csv text eol=lf\n',
    '.gitignore': 'build\n*.log\n',
    'build/vendor/app.js': 'built',
    'dist/index.html': '<h1>Sales</h1>',
    'notes.log': 'noted',
    'report.pdf': Buffer.from([37, 0, 255, 254, 13, 10]),
    'tables/résumé 1.csv': 'a;b\r\n1;2\r\n',
  };
  const byTools = { 'node_modules/x/index.js': '', 'build/cache/CACHEDIR.TAG': '', 'build/key.pem': 'secret' };
  exits(0, project.run(inFolder(anywhere('make', `test ! -e README.md && ${writing({ ...made, ...byTools })}`))));
  const assertHasAll = (folder) => {
    for (const [name, content] of Object.entries(made)) assert.deepEqual(fs.readFileSync(path.join(folder, name)), Buffer.from(content), name);
  };

  await t.test('keeps every deliverable whatever git would ignore, but no packages, caches or keys', () => {
    const list = agentd(0, 'artefacts');
    assert.deepEqual([paths(list), list.page], [Object.keys(made), 'dist/index.html']);
    assert.equal(project.git('branch', '--list', 'agentd/*'), '');
  });

  await t.test('gives each file byte for byte: printed, zipped and saved', () => {
    assert.deepEqual(project.agentd(['artefacts', '--show', 'report.pdf'], { encoding: 'buffer' }).stdout, made['report.pdf']);
    assert.equal(agentd(0, 'artefacts', '--show', 'tables/résumé 1.csv').text, made['tables/résumé 1.csv']);
    for (const name of ['README.md', '../README.md', 'dist', '/etc/passwd']) assert.equal(agentd(2, 'artefacts', '--show', name).error.code, 'unknown_file');
    agentd(0, 'artefacts', '--zip', '../all.zip');
    assert.equal(spawnSync('python3', ['-m', 'zipfile', '-e', 'all.zip', 'unzipped'], { cwd: project.base }).status, 0);
    assertHasAll(project.path('../unzipped'));
    assert.equal(agentd(0, 'artefacts', '--save', '../saved').written, Object.keys(made).length);
    assertHasAll(project.path('../saved'));
  });

  await t.test('prints a file whose name starts with a space', () => {
    assert.equal(project.agentd(['artefacts', '--show', ' lead.txt']).stdout, 'spaced');
  });

  await t.test('fails if its output cannot be written, but not if only its notes cannot', () => {
    const full = fs.openSync('/dev/full', 'w');
    const { status, stderr } = project.agentd(['artefacts', '--show', 'report.pdf'], { stdio: ['ignore', full, 'pipe'] });
    assert.deepEqual([status, stderr], [1, 'agentd: cannot write to standard output: No space left on device\n']);
    for (const [wanted, name] of [[1, 'r1'], [2, 'r99']]) assert.equal(project.agentd(['artefacts', '--json', name], { stdio: ['ignore', full, full] }).status, wanted);
    assert.equal(project.agentd(['preview'], { stdio: ['ignore', 'pipe', full] }).status, 0);
    fs.closeSync(full);
  });

  await t.test("saving replaces none of the user's files", () => {
    project.write({ '../mine/report.pdf': 'mine', '../mine/dist/index.html': made['dist/index.html'] });
    assert.match(agentd(1, 'artefacts', '--save', '../mine').error.message, /nothing was written.*has its own report\.pdf;/);
    assert.deepEqual([project.read('../mine/report.pdf'), fs.readdirSync(project.path('../mine'))], ['mine', ['dist', 'report.pdf']]);
    fs.rmSync(project.path('../mine/report.pdf'));
    assert.equal(agentd(0, 'artefacts', '--save', '../mine').unchanged, 1);
    assertHasAll(project.path('../mine'));
    fs.mkdirSync(project.path('../linked'));
    fs.symlinkSync(project.home, project.path('../linked/dist'));
    assert.match(agentd(1, 'artefacts', '--save', '../linked').error.message, /has its own dist/);
    assert.equal(agentd(1, 'artefacts', '--zip', 'README.md').error.code, 'files_in_the_way');
    assert.match(agentd(2, 'artefacts', '--save', 'README.md').error.message, /cannot make the folder/);
  });

  await t.test('is reported and diffed, has nothing to land, and outlives gc', () => {
    assert.match(agentd(0, 'report').markdown, /In a folder of its own[^]*`report\.pdf` added by make/);
    assert.match(agentd(0, 'diff').patch, /^\+<h1>Sales<\/h1>/m);
    assert.match(agentd(1, 'land').error.message, /nothing to land.*agentd artefacts r1 --save/);
    assert.match(agentd(0, 'gc', '--older-than', '0').runs[0].reason, /has artefacts/);
  });

  await t.test('a task that never completed still has its files', () => {
    exits(1, project.run(inFolder(worker('done'), worker('draft', 'mkdir draft; echo half > draft/a.md; echo x > stray; ln -s /etc draft/out; exit 1'))));
    const list = agentd(0, 'artefacts');
    assert.deepEqual([paths(list), list.unmerged], [['done/new.txt'], [{ task: 'draft', attempt: 1, status: 'failed' }]]);
    assert.match(agentd(0, 'report').markdown, /agentd artefacts r2\/draft/);
    assert.deepEqual(agentd(0, 'artefacts', 'r2/draft', '--save', '../draft').skipped, ['draft/out']);
    assert.deepEqual([project.read('../draft/stray'), fs.readdirSync(project.path('../draft/draft'))], ['x\n', ['a.md']]);
    assert.equal(agentd(2, 'artefacts', 'r2/draft', '--attempt', '2').error.code, 'no_files');
  });

  await t.test('delete says how to get the files back', () => {
    const [, recovery] = project.agentd(['delete', 'r1']).stdout.match(/`(git .*)`/);
    assert.equal(spawnSync('sh', ['-c', `${recovery} && mkdir back && tar -xf r1.tar -C back`], { cwd: project.base, env: project.env }).status, 0);
    assertHasAll(project.path('../back'));
    agentd(0, 'delete', 'r2', '--force');
    assert.equal(project.git('for-each-ref', 'refs/agentd/r2'), '');
  });
});

test('a folder run needs no repository', (t) => {
  const project = new Project(t);
  const agentd = cli(project);
  fs.rmSync(project.path('.git'), { recursive: true });
  exits(0, project.run(inFolder(worker('notes'))));
  for (const verb of ['runs', 'diff', 'audit', 'report', 'gc']) agentd(0, verb);
  assert.match(agentd(2, 'land').error.message, /agentd artefacts --save/);
  assert.equal(agentd(0, 'exec', 'cat notes/new.txt').output, 'notes\n');
  agentd(0, 'artefacts', '--save', '.');
  assert.deepEqual(fs.readdirSync(project.root), ['README.md', 'notes']);
});

test('commands', async (t) => {
  const project = new Project(t, { files: { 'README.md': 'scratch\n', '.gitignore': 'prepared\n' } });
  const agentd = cli(project);
  const signals = new Signals(project);
  exits(0, project.run({ task: 'Branch', setup: ['echo once >> prepared'], tasks: [worker('a')] }));
  const result = agentd(0, 'artefacts');
  const lingering = (name) => `setsid sh -c '${signals.sending(name)}; ${signals.awaiting('never')}' & wait`;

  await t.test("share a copy that was set up once, and leave the run's result alone", () => {
    assert.deepEqual(paths(result), ['.gitignore', 'README.md', 'a/new.txt']);
    agentd(0, 'exec', 'echo changed > a/new.txt');
    assert.equal(agentd(0, 'exec', '--', 'cat', 'prepared', 'a/new.txt').output, 'once\nchanged\n');
    assert.deepEqual(agentd(0, 'artefacts'), result);
    assert.match(agentd(0, 'exec', '--fresh', 'cat a/new.txt').output, /\na\n$/);
  });

  await t.test('run in the sandbox, and fail as they fail', async () => {
    const { status, body } = await project.api('POST', '/runs/r1/commands', { command: `cat ${project.path('.codex-multi-agent/token')} || touch ${project.path('planted')} || exit 7` });
    assert.deepEqual([status, body.status, body.exit_code, fs.existsSync(project.path('planted'))], [201, 'failed', 7, false]);
    assert.equal(agentd(1, 'exec', '--timeout', '100ms', signals.awaiting('never')).status, 'timed_out');
    assert.match(agentd(2, 'exec', '--timeout', '0', 'true').error.message, /more than 0/);
    for (const id of ['c99', 'c01', '..']) assert.equal(agentd(2, 'commands', '--log', id).error.code, 'unknown_command');
  });

  await t.test('have a log that can be read as it grows, and stop with all that they started', async () => {
    const { id } = agentd(0, 'exec', '--detach', `echo first; ${signals.awaiting('go')}; echo second; ${lingering('child')}`);
    const log = async (offset) => (await project.api('GET', `/runs/r1/commands/${id}/log?offset=${offset}`)).body;
    await until(async () => (await log(0)).text === 'first\n');
    signals.send('go');
    const child = await signals.received('child');
    await until(async () => (await log(6)).text === 'second\n');
    assert.equal(agentd(1, 'exec', '--fresh', 'true').error.code, 'copy_in_use');
    assert.ok(agentd(0, 'gc', '--older-than', '0').worktrees.some(({ reason }) => /a command is running/.test(reason)));
    assert.deepEqual([isAlive(child), (await log(0)).growing], [true, true]);
    assert.equal(agentd(0, 'commands', '--stop', id).status, 'stopped');
    assert.deepEqual([isAlive(child), (await log(0)).growing], [false, false]);
  });

  await t.test('in the foreground end with their caller', async () => {
    const { child: caller, output } = project.start(['exec', `echo started; ${lingering('foreground')}`]);
    const child = await signals.received('foreground');
    await until(() => output.stdout === 'started\n');
    caller.kill('SIGINT');
    await until(() => !isAlive(child));
  });

  await t.test('and when nobody reads their output any more', async () => {
    const { child: caller, output, done } = project.start(['exec', 'while echo more; do sleep 0.05; done']);
    await until(() => output.stdout !== '');
    caller.stdout.destroy();
    assert.deepEqual([(await done).status, agentd(0, 'commands').items[0].status], [1, 'stopped']);
  });

  await t.test('keep an idle daemon alive, and end with it', async () => {
    agentd(0, 'stop');
    const { pid } = agentd(0, 'serve', '--detach', '--idle-timeout', '2s');
    assert.equal(agentd(0, 'exec', '--detach', `sleep 3; ${lingering('outlasting')}`).status, 'running');
    const child = await signals.received('outlasting');
    process.kill(pid, 'SIGKILL');
    await until(() => !isAlive(child) && !isAlive(pid));
    assert.deepEqual(agentd(0, 'commands').items.map(({ status }) => status).slice(0, 5), ['interrupted', 'stopped', 'stopped', 'stopped', 'timed_out']);
  });

  await t.test('leave a copy that gc removes, and end with their run', async () => {
    const { folder } = agentd(0, 'exec', 'true');
    agentd(0, 'gc');
    assert.ok(fs.existsSync(folder));
    agentd(0, 'gc', '--older-than', '0');
    assert.ok(!fs.existsSync(folder));
    agentd(0, 'exec', '--detach', lingering('deleted'));
    const child = await signals.received('deleted');
    agentd(0, 'delete', 'r1', '--force');
    await until(() => !isAlive(child));
  });
});

test('previews', async (t) => {
  const { project, open, context, url: panel } = await setUp(t);
  const agentd = cli(project);
  const site = {
    'index.html': 'the source',
    'private.txt': 'beside the site',
    'dist/index.html': '<script type="module" src="/assets/app.js"></script><h1></h1>',
    'dist/assets/app.js': 'document.querySelector("h1").textContent = "Café";',
    'dist/docs/index.html': 'docs',
    'dist/docs/a b.html': 'spaced',
    'dist/.hidden': 'not of the site',
    'server.js': 'require("http").createServer((_, reply) => reply.end("served")).listen(process.env.PORT, process.argv[2]);',
  };
  exits(0, project.run(inFolder(anywhere('site', writing(site)))));
  const { url, page: front } = agentd(0, 'preview');
  const signedIn = await open('#/');

  await t.test('open the built page, and follow its links', async () => {
    assert.equal(front, 'dist/index.html');
    assert.equal((await visit(url, '/docs?x=1')).headers.location, '/docs/?x=1');
    assert.equal((await visit(url, '/docs/')).body, 'docs');
    assert.equal((await visit(url, '/a/route', { accept: 'text/html' })).body, site['dist/index.html']);
    assert.equal((await visit(agentd(0, 'preview', '--path', 'dist/docs/a b.html').url)).body, 'spaced');
    for (const name of ['absent', '..', '/etc/passwd', '.git']) assert.equal(agentd(2, 'preview', '--path', name).error.code, 'no_page', name);
  });

  await t.test('show what a command built, but nothing outside the site or without its secret', async () => {
    const token = project.path('.codex-multi-agent/token');
    agentd(0, 'exec', `cd dist; echo new > new.txt; ln -s new.txt inside; ln -s ${token} token; ln -s .. up; mkfifo pipe`);
    assert.equal((await visit(url, '/inside')).body, 'new\n');
    for (const target of ['/token', '/up/private.txt', '/../private.txt', '/%2e%2e%2fprivate.txt', `/${encodeURIComponent(token)}`, '/.hidden', '/pipe', '/new.txt%00']) {
      assert.equal((await visit(url, target)).status, 404, target);
    }
    assert.equal((await visit(url.replace(/\w{32}/, '0'.repeat(32)))).status, 404);
  });

  /** What a script in this page gets, even with the token in hand. */
  const probe = (page, marker) => page.evaluate(async ({ api, token, body }) => {
    const headers = { authorization: `Bearer ${token}` };
    const read = (address, options) => fetch(address, options).then((reply) => reply.text(), () => '');
    await read(`${api}/api/v1/runs/r1/commands`, { method: 'POST', headers, body });
    await read(`${api}/api/v1/runs/r1/commands`, { method: 'POST', mode: 'no-cors', body });
    const replies = [await read(`${api}/api/v1/runs`, { headers }), await read('/api/v1/runs', { headers })];
    // A private window gives a frame from another site no storage at all.
    const stored = await Promise.resolve().then(() => JSON.stringify(globalThis.localStorage)).catch(() => '');
    return { reads: replies.map((reply) => reply.includes('Make things')), hasToken: stored.includes(token) };
  }, { api: panel, token: project.daemon.token, body: JSON.stringify({ command: `: ${marker}` }) })
    .then((seen) => ({ ...seen, wrote: agentd(0, 'commands').items.some(({ command }) => command === `: ${marker}`) }));
  const nothing = { reads: [false, false], hasToken: false, wrote: false };

  await t.test("a page can neither call the API nor read the token, as the panel's own can", async () => {
    assert.deepEqual(await probe(signedIn, 'panel'), { reads: [true, true], hasToken: true, wrote: true });
    const page = await open(url);
    await page.getByRole('heading', { name: 'Café' }).waitFor();
    assert.deepEqual(await probe(page, 'tab'), nothing);
  });

  await t.test('nor from a frame in the panel', async () => {
    await signedIn.evaluate((src) => globalThis.document.body.append(Object.assign(globalThis.document.createElement('iframe'), { src })), url);
    await signedIn.frameLocator('iframe').getByRole('heading', { name: 'Café' }).waitFor({ state: 'attached' });
    const frame = signedIn.frames().find((each) => each.url() === url);
    assert.deepEqual(await probe(frame, 'frame'), nothing);
    await assert.rejects(frame.evaluate(() => globalThis.parent.localStorage.length), /cross-origin frame/);
  });

  await t.test('a dev server has an origin of its own too, and its pages cannot read or frame another preview', async () => {
    const server = agentd(0, 'preview', '--command', 'node server.js $HOST');
    const page = await context.newPage();
    assert.equal(await (await page.goto(server.url)).text(), 'served');
    assert.deepEqual(await probe(page, 'server'), nothing);
    await assert.rejects(page.evaluate((address) => fetch(address, { mode: 'no-cors' }), url), /Failed to fetch/);
    const refused = page.waitForEvent('console', (message) => message.text().includes('frame-ancestors'));
    await page.setContent(`<iframe src="${url}"></iframe>`);
    await refused;
    agentd(0, 'commands', '--stop', server.command.id);
    await assert.rejects(visit(server.url), { code: 'ECONNREFUSED' });
  });

  await t.test("a server's output is shown while it is awaited", async () => {
    const { child: caller, output } = project.start(['preview', '--command', 'echo on another port; sleep 600']);
    await until(() => output.stderr.includes('on another port\n'));
    caller.kill('SIGINT');
    await until(() => agentd(0, 'commands').items[0].status === 'stopped');
    assert.equal(output.stdout, '');
  });

  await t.test('a page gets files from the folders beside its own: in a folder run, or below --path', async () => {
    const other = new Project(t);
    const files = {
      'report/index.html': '<link rel="stylesheet" href="../charts/s.css">',
      'report/charts/s.css': 'own',
      'report/assets/x.js': 'script',
      'charts/s.css': 'beside',
      '.hidden': 'hidden',
    };
    const follow = async (args, ...links) => {
      const address = cli(other)(0, 'preview', ...args).url;
      const replies = await Promise.all(links.map((link) => visit(new URL(link, address))));
      return replies.map(({ status, body }) => (status === 200 ? body : status));
    };
    exits(0, other.run(inFolder(anywhere('report', writing(files)))));
    exits(0, other.run({ task: 'Branch', tasks: [anywhere('report', writing({ ...files, 'charts/data.csv': 'data' }))] }));
    for (const args of [['r1'], ['r1', '--path', 'report/index.html'], ['r2', '--path', '.']]) {
      assert.deepEqual(await follow(args, '../charts/s.css', 'charts/s.css', '/assets/x.js', '../.hidden'), ['beside', 'own', 'script', 404], args.join(' '));
    }
    assert.deepEqual(await follow(['r2'], '../charts/data.csv', '/assets/x.js'), [404, 'script']);
    assert.deepEqual([new URL(url).pathname, (await visit(url, '/private.txt')).body], ['/', site['private.txt']]);
  });

  await t.test('a server that fails, or that other machines could reach, gives no link', () => {
    assert.match(agentd(1, 'preview', '--command', 'echo broken; exit 3').error.message, /exited with 3\nbroken/);
    assert.equal(agentd(1, 'preview', '--command', 'node server.js').error.code, 'server_exposed');
    assert.equal(agentd(0, 'commands').items[0].status, 'stopped');
  });
});
