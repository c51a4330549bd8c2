// `agentd service`, with systemd's own verifier and a user manager that belongs to the test.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { binary, Project, until } from './support/project.mjs';
import { worker } from './support/runs.mjs';
import { skip, UserManager } from './support/user-manager.mjs';

const isAlive = (pid) => fs.existsSync(`/proc/${pid}/exe`);

test('without systemd it says what to do, and writes nothing', (t) => {
  const project = new Project(t);
  const refused = project.agentd(['service', 'install', '--json']);
  assert.deepEqual([refused.status, refused.json.error.code], [1, 'no_systemd']);
  assert.match(refused.stderr, /serve --detach.*crontab/);
  assert.ok(!fs.existsSync(path.join(project.home, '.config/systemd')));
  const status = project.agentd(['service', '--json']);
  assert.deepEqual([status.status, status.json], [1, { installed: false, running: false }]);
  assert.deepEqual(project.agentd(['service', 'uninstall', '--json']).json, { removed: false });
  assert.match(project.agentd(['service', 'instal']).stderr, /did you mean "install"/);
  assert.equal(project.agentd(['service', 'install', '--port', '70000']).status, 2);
});

test('a service', { skip }, async (t) => {
  const project = new Project(t, { name: `a b%h"$HOME' é\\` });
  const personal = path.join(project.home, '.local/state/agentd/personal');
  const manager = new UserManager(project, { [project.root]: 'a_b_h__HOME_____', [personal]: 'personal' });
  const program = path.join(project.base, 'my $bin 100%', 'agentd');
  fs.mkdirSync(path.dirname(program));
  fs.copyFileSync(binary, program);
  project.env.PATH += `:${path.dirname(program)}`;
  project.write({ [path.join(project.home, '.config/agentd/service.env')]: 'A_KEY=secret\n' });
  const install = (...flags) => spawnSync(program, ['service', 'install', ...flags], { cwd: project.root, env: project.env, encoding: 'utf8' });
  const status = (...flags) => project.agentd(['service', 'status', '--json', ...flags]).json;
  const occupier = net.createServer().listen(0, '127.0.0.1');
  await once(occupier, 'listening');
  const port = String(occupier.address().port);
  await manager.logIn();

  await t.test('that cannot start is not installed', () => {
    const refused = install('--port', port);
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, new RegExp(`did not start: cannot listen on port ${port}`));
    assert.equal(status().installed, false);
  });
  await new Promise((resolve) => occupier.close(resolve));

  await t.test('takes over from a daemon that a command started, and keeps its token', async () => {
    const { pid } = project.agentd(['serve', '--detach', '--json']).json;
    const { token } = project.connect();
    const installed = install('--port', port);
    assert.equal(installed.status, 0, installed.stderr);
    assert.match(installed.stdout, /enable-linger|starts at boot/);
    await until(() => !isAlive(pid), 'the first daemon to end');
    assert.deepEqual(project.connect(), { url: `http://127.0.0.1:${port}`, token });
    assert.equal((await project.api('GET', '/runs')).status, 200);
    const environment = fs.readFileSync(`/proc/${status().pid}/environ`, 'utf8').split('\0');
    assert.ok(environment.includes(`PATH=${project.env.PATH}`) && environment.includes('A_KEY=secret'), environment.join('\n'));
  });
  await t.test("passes systemd's verifier, which refuses a damaged unit", () => {
    const env = { ...project.env, XDG_RUNTIME_DIR: fs.mkdtempSync(path.join(project.base, 'verify-')) };
    const verify = (file) => spawnSync('systemd-analyze', ['--user', '--man=no', 'verify', file], { env, encoding: 'utf8' });
    const { file } = status();
    const verdict = verify(file);
    assert.deepEqual([verdict.status, verdict.stderr], [0, '']);
    project.write({ '../damaged.service': project.read(file).replace('100%%', '100%h') });
    assert.match(verify(project.path('../damaged.service')).stderr, /not executable/);
  });
  await t.test('stays stopped after `agentd stop`, until a command needs it', async () => {
    project.agentd(['stop']);
    await until(() => status().state === 'inactive', 'the unit to end');
    assert.equal(project.run({ task: 'Work', verify: ['test -z "$NOTIFY_SOCKET"'], tasks: [worker('api')] }).json.status, 'completed');
    assert.equal(status().running, true);
  });
  await t.test('comes back after a crash', async () => {
    const { pid } = status();
    process.kill(pid, 'SIGKILL');
    await until(() => ![pid, null].includes(status().pid), 'another daemon');
  });
  await t.test('says when its program was replaced, and is restarted on its port by another install', () => {
    assert.equal(status().outdated, false);
    fs.rmSync(program);
    fs.copyFileSync(binary, program);
    assert.equal(status().outdated, true);
    assert.equal(install().status, 0);
    assert.equal(status().outdated, false);
    assert.match(project.read(status().file), new RegExp(`--port ${port}\n`));
  });
  await t.test('starts at login, also for the personal workspace', async () => {
    assert.equal(install('--personal').status, 0);
    const { pid } = status();
    await manager.logOut();
    assert.ok(!isAlive(pid));
    await manager.logIn();
    await until(() => status().running && status('--personal').running, 'both daemons');
    assert.notEqual(status().url, status('--personal').url);
  });
  await t.test('whose program is gone leaves commands working', async () => {
    fs.rmSync(program);
    project.agentd(['stop']);
    project.connect();
    assert.equal((await project.api('GET', '/runs')).status, 200);
    assert.equal(status().running, false);
  });
  await t.test('is stopped and removed by uninstall', () => {
    const { pid } = status('--personal');
    for (const flags of [[], ['--personal']]) assert.deepEqual(project.agentd(['service', 'uninstall', '--json', ...flags]).json, { removed: true });
    assert.ok(!isAlive(pid));
    assert.equal(spawnSync('find', [path.join(project.home, '.config/systemd'), '-name', '*.service'], { encoding: 'utf8' }).stdout, '');
  });
  await manager.logOut();
});
