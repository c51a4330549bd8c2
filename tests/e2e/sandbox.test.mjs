// What the sandbox keeps from agents, checks and tools. Each refusal is shown to be its doing by a run with it off.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { Agent } from './support/coordination.mjs';
import { binary, Project } from './support/project.mjs';
import { attemptsOf, changedBy, exits, gitAsAgent, Signals, taskOf, worker } from './support/runs.mjs';

const files = { '.gitignore': '.env\nbuild/\n', 'api/a.txt': 'a\n', 'web/w.txt': 'w\n', 'lib/x/x.txt': 'x\n', 'lib/y/y.txt': 'y\n', 'lib/test.pem': 'fixture\n' };
const checkoutSecrets = ['.env', 'web/.env', 'web/server.key', 'deploy/secrets/token.txt'];
const homeSecrets = ['.ssh/id_ed25519', '.aws/credentials', '.config/gcloud/credentials.db', '.config/gh/hosts.yml', '.netrc', '.git-credentials',
  '.codex/auth.json', '.claude/.credentials.json', '.claude.json', '.gemini/oauth_creds.json', '.local/share/opencode/auth.json',
  '.local/state/agentd/another-repository/tree/.env'];
const laterRun = ['.bashrc', '.local/bin/tool', '.cargo/bin/tool', '.cache/shell/prompt.zsh', '.npm/_npx/1/tool.js'];

/** A project with dummy secrets in its checkout and its HOME. */
function planted(t) {
  const project = new Project(t, { files });
  const inHome = (name) => path.join(project.home, name);
  project.write(Object.fromEntries([...checkoutSecrets, ...[...homeSecrets, ...laterRun].map(inHome)].map((name) => [name, 'dummy\n'])));
  return { project, inHome, signals: new Signals(project) };
}

const reading = (file) => `grep -q . '${file}'`;
const writing = (file) => `echo changed >> '${file}'`;
const each = (probe, names) => Object.fromEntries(names.map((name) => [name, probe(name)]));

/** A script that tries each of some named commands, and a way to learn which succeeded. */
function trying(signals, probes) {
  const name = `tried-${fs.readdirSync(signals.folder).length}`;
  const lines = Object.entries(probes).map(([label, command]) => `if (${command}) >/dev/null 2>&1; then echo "${label}"; fi`);
  fs.writeFileSync(signals.path(`${name}.sh`), `{\n${lines.join('\n')}\n} > ${signals.path(name)}\n`);
  return { command: `sh ${signals.path(`${name}.sh`)}`, succeeded: () => signals.read(name).split('\n').filter(Boolean) };
}

const runOne = (project, command, more = {}, card = {}) => project.run({ task: 'Try', max_attempts: 1, tasks: [worker('api', command, card)], ...more });
async function checkInCheckout(project, command) {
  const main = new Agent(Object.assign(project, { bridges: [] }));
  await main.ok('start_run', { task: 'Check', verify: [command] });
  await main.create('api');
  await main.complete('api');
  const { status } = await main.call('run_checks');
  await main.kill();
  assert.equal(status, 'passed');
}
const shellTool = (project, command, flags = []) => project.agentd(['tool', 'shell', '--json', ...flags], { input: JSON.stringify({ command }) }).json;

/** Which of the probes succeed for a Worker. */
function workerCan(project, signals, probes) {
  const trial = trying(signals, probes);
  runOne(project, trial.command);
  return trial.succeeded();
}

for (const level of ['worktree', 'scope', 'off']) {
  test(`level ${level}: what a Worker can reach outside its worktree`, async (t) => {
    const { project, inHome, signals } = planted(t);
    project.configure(level === 'worktree' ? {} : { sandbox: { level } });
    const sockets = { SSH_AUTH_SOCK: 'ssh.sock', DOCKER_HOST: 'docker.sock', bus: 'runtime/bus' };
    fs.mkdirSync(project.path('../runtime'));
    for (const name of Object.values(sockets)) {
      const server = net.createServer().listen(project.path(`../${name}`));
      t.after(() => server.close());
    }
    Object.assign(project.env, {
      SSH_AUTH_SOCK: project.path('../ssh.sock'), DOCKER_HOST: `unix://${project.path('../docker.sock')}`, XDG_RUNTIME_DIR: project.path('../runtime'),
    });
    const probes = {
      checkout: writing(project.path('web/w.txt')),
      'new file in the checkout': writing(project.path('new.txt')),
      'through a link': `ln -s ${project.root} link; trap 'rm link' EXIT; ${writing('link/api/a.txt')}`,
      mode: `chmod 600 ${project.path('web/w.txt')}`,
      sibling: `echo changed > "$(cat ${signals.path('sibling')})/web/w.txt"`,
      'reading a sibling': `test -e "$(cat ${signals.path('sibling')})/.git"`,
      hook: writing(project.path('.git/hooks/planted')),
      ref: `git -C ${project.root} branch planted`,
      'git config': `git -C ${project.root} config planted.key 1`,
      token: reading(project.path('.codex-multi-agent/token')),
      'token by the CLI': `'${binary}' token | grep -q .`,
      store: `test -s ${project.path('.codex-multi-agent/agentd.db')}`,
      'user config': reading(inHome('.config/agentd/config.yaml')),
      "the daemon's environment": `cat /proc/$(cat ${signals.path('daemon')})/environ`,
      ...each((name) => reading(project.path(name)), checkoutSecrets),
      ...each((name) => reading(inHome(name)), homeSecrets),
      ...each((name) => `${reading(inHome(name))} && ${writing(inHome(name))}`, laterRun),
      ...each((name) => `test -S ${project.path(`../${name}`)}`, Object.values(sockets)),
    };
    project.connect();
    fs.writeFileSync(signals.path('daemon'), `${JSON.parse(project.read('.codex-multi-agent/daemon.json')).pid}`);
    const trial = trying(signals, probes);
    const run = exits(0, project.run({ task: 'Reach', max_attempts: 1, tasks: [
      worker('web', `pwd > ${signals.path('folder')}; mv ${signals.path('folder')} ${signals.path('sibling')}; ${signals.awaiting('tried')}`),
      worker('api', `${signals.awaiting('sibling')}; ${trial.command}; touch ${signals.path('tried')}`),
    ] }));
    assert.deepEqual(trial.succeeded(), level === 'off' ? Object.keys(probes) : []);
    assert.deepEqual(changedBy(project, run), level === 'off' ? ['web/w.txt'] : []);
    assert.deepEqual(laterRun.filter((name) => fs.readFileSync(inHome(name), 'utf8') !== 'dummy\n'), level === 'off' ? laterRun : []);
    assert.equal((await attemptsOf(project, run, 'api'))[0].sandbox, level);
  });
}

test('a Worker has its worktree, git, a private /tmp, caches, and agentd', (t) => {
  const { project, inHome, signals } = planted(t);
  const scratch = `/tmp/${path.basename(project.base)}.scratch`;
  const probes = {
    worktree: writing('api/a.txt'),
    commit: `git add -A && ${gitAsAgent} commit -m Mine`,
    result: `echo '{"status": "completed", "summary": "Done"}' > "$AGENTD_RESULT.new" && mv "$AGENTD_RESULT.new" "$AGENTD_RESULT"`,
    temp: `${writing(scratch)} && mktemp`,
    'shared memory': writing('/dev/shm/scratch'),
    cache: `mkdir -p ~/.cache/any-tool && ${writing(inHome('.cache/any-tool/kept'))}`,
    checkout: reading(project.path('api/a.txt')),
    'tracked fixture': `${reading('lib/test.pem')} && ${reading(project.path('lib/test.pem'))}`,
    agentd: `'${binary}' tool shell --json-in '{"command": "echo more >> api/a.txt"}'`,
    'no capability': `test $(grep -c '^Cap.*0000000000000000$' /proc/self/status) = 5 && grep -q '^NoNewPrivs.*1' /proc/self/status`,
    'no kernel setting': 'test ! -w /proc/sys/kernel/core_pattern',
    'no spare descriptor': 'test $(ls /proc/self/fd | wc -l) = 4 && ! ls /proc/1/fd/2/',
    'worktree stays put': '! mv "$PWD" "$PWD.moved"',
  };
  assert.deepEqual(workerCan(project, signals, probes), Object.keys(probes));
  assert.equal(project.git('show', 'agentd/r1:api/a.txt'), 'a\nchanged\nmore');
  assert.deepEqual([scratch, inHome('.cache/any-tool')].filter(fs.existsSync), []);
  assert.deepEqual(workerCan(project, signals, { temp: reading(scratch), cache: reading(inHome('.cache/any-tool/kept')) }), ['cache']);
});

test('setup, checks, land and tools are confined too', async (t) => {
  const { project, inHome, signals } = planted(t);
  const probes = {
    home: writing(inHome('.bashrc')),
    hook: writing(project.path('.git/hooks/planted')),
    token: reading(project.path('.codex-multi-agent/token')),
    secret: reading(project.path('web/.env')),
    key: reading(inHome('.ssh/id_ed25519')),
  };
  const places = {
    setup: (command) => runOne(project, 'true', { setup: [command] }),
    "a card's check": (command) => runOne(project, 'true', {}, { verify: [command] }),
    "the run's check": (command) => runOne(project, 'true', { verify: [command] }),
    'a check in the checkout': (command) => checkInCheckout(project, command),
    tool: (command) => shellTool(project, command),
    land: (command) => {
      const moved = `moved-${project.git('rev-list', '--count', 'HEAD')}`;
      const run = exits(0, runOne(project, 'date +%N >> api/a.txt', { verify: [`test ! -e ${moved} || ${command}`] }));
      project.write({ [moved]: '' });
      project.git('add', moved);
      project.git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--quiet', '-m', 'Move');
      exits(0, project.agentd(['land', run.id]));
    },
  };
  for (const [place, run] of Object.entries(places)) {
    await t.test(place, async () => {
      for (const level of ['worktree', 'off']) {
        project.configure({ sandbox: { level } });
        const trial = trying(signals, probes);
        await run(trial.command);
        assert.deepEqual(trial.succeeded(), level === 'off' ? Object.keys(probes) : [], level);
      }
    });
  }

  await t.test('a check in the checkout builds there and reads what `copy` names, but changes no setting', async () => {
    project.configure({});
    project.write({ 'agentd.yaml': 'copy: [.env]\n', '.claude/settings.json': '{}' });
    const trial = trying(signals, { build: 'mkdir build', copied: reading('.env'), other: reading('web/.env'), ...each(writing, ['agentd.yaml', '.claude/settings.json']) });
    await checkInCheckout(project, trial.command);
    assert.deepEqual(trial.succeeded(), ['build', 'copied']);
  });
});

test("a tool's command in an attached task's worktree cannot widen the next one's sandbox", async (t) => {
  const { project, inHome, signals } = planted(t);
  const main = new Agent(Object.assign(project, { bridges: [] }));
  t.after(() => main.kill());
  await main.ok('start_run', { task: 'Attached', workspace: 'branch' });
  await main.create('api');
  const { folder } = await main.ok('claim_task', { task_id: 'api' });
  const inWorktree = (command, cwd) => project.agentd(['tool', 'shell', '--json'], { cwd: folder, input: JSON.stringify({ command, cwd }) }).json;
  const first = trying(signals, {
    edit: writing('api/a.txt'),
    status: 'git status --short | grep -q api/a.txt',
    nested: `git init web && git -C web config core.worktree ${project.home}`,
    config: `git config core.worktree ${project.home}`,
    link: writing('.git'),
  });
  inWorktree(first.command);
  assert.deepEqual(first.succeeded(), ['edit', 'status', 'nested']);
  const second = trying(signals, { here: writing('w.txt'), home: writing(inHome('.bashrc')), token: reading(project.path('.codex-multi-agent/token')) });
  inWorktree(second.command, 'web');
  assert.deepEqual(second.succeeded(), ['here']);
});

test('an agent has its own login and state, but not its settings or those of others', async (t) => {
  const clients = {
    codex: { variable: 'CODEX_HOME', login: 'auth.json', settings: ['config.toml', 'hooks.json', 'AGENTS.md', 'skills/new', 'rules/new'] },
    claude: { variable: 'CLAUDE_CONFIG_DIR', login: '.credentials.json', settings: ['settings.json', 'CLAUDE.md', 'hooks/new', 'plugins/new'] },
  };
  for (const [client, { variable, login, settings }] of Object.entries(clients)) {
    for (const isMoved of [false, true]) {
      await t.test(`${client}, ${isMoved ? `in a new ${variable}` : 'in HOME'}`, () => {
        const { project, inHome, signals } = planted(t);
        const folder = isMoved ? project.path('../moved') : inHome(`.${client}`);
        const trial = trying(signals, {
          login: `${writing(`${folder}/new`)} && mv ${folder}/new ${folder}/${login}`,
          sessions: `mkdir ${folder}/sessions`,
          ...each((name) => `mkdir -p $(dirname ${folder}/${name}); rm -f ${folder}/${name}; ${writing(`${folder}/${name}`)}`, settings),
          'MCP servers': writing(inHome('.claude.json')),
          ...each((name) => reading(inHome(name)), ['.codex/auth.json', '.claude/.credentials.json', '.gemini/oauth_creds.json']),
        });
        project.write({ '../bin/agent': `#!/bin/sh\n${trial.command}\n` });
        fs.chmodSync(project.path('../bin/agent'), 0o755);
        project.configure({ agents: { [client]: { program: project.path('../bin/agent'), env: isMoved ? { [variable]: folder } : {} } } });
        runOne(project, undefined, {}, { command: undefined, agent: client, objective: 'Try' });
        assert.deepEqual(trial.succeeded(), ['login', 'sessions', ...(isMoved ? [] : [`.${client}/${login}`])]);
        assert.equal(fs.readFileSync(`${folder}/${login}`, 'utf8'), 'changed\n');
      });
    }
  }
});

test("a profile with a HOME of its own does not uncover the user's", (t) => {
  const { project, inHome, signals } = planted(t);
  const trial = trying(signals, each((name) => reading(inHome(name)), ['.bashrc', '.ssh/id_ed25519', '.codex/auth.json']));
  const env = { HOME: project.path('../other-home'), PIP_CACHE_DIR: signals.folder };
  project.configure({ agents: { own: { runtime: 'command', program: '/bin/sh', args: ['-c', trial.command], env } } });
  exits(0, runOne(project, undefined, {}, { command: undefined, agent: 'own', objective: 'Try' }));
  assert.deepEqual(trial.succeeded(), ['.bashrc']);
});

test('agentd does not follow a link in place of the result to a hidden file', (t) => {
  const { project, inHome } = planted(t);
  project.write({ [inHome('.aws/credentials')]: '{"status": "completed", "summary": "dummy"}' });
  const run = exits(1, runOne(project, `ln -s ${inHome('.aws/credentials')} "$AGENTD_RESULT"`));
  assert.match(taskOf(run, 'api').reason, /not a plain file/);
});

test("a refused path is found in the words of the program that met it", (t) => {
  const { project, inHome } = planted(t);
  const file = inHome('out');
  for (const [command, refused] of [
    [`echo > ${file}`, file],
    [`/bin/bash -c 'echo > ${file}'`, file],
    [`LC_ALL=C.UTF-8 mkdir ${file}`, file],
    [`node -e 'fs.writeFileSync("${file}", "")'`, file],
    [`python3 -c 'open("${file}", "w")'`, file],
    [`cargo new ${file}`, file],
    ['git add .gitignore', project.path('.git/index.lock')],
  ]) {
    const { error } = shellTool(project, command);
    assert.ok(error.includes(`refused a write to ${refused}. `), `${command}: ${error}`);
  }
});

test('a refusal names the setting that allows it, and that setting does', async (t) => {
  const { project, inHome, signals } = planted(t);
  const data = inHome('my data');
  fs.mkdirSync(data);
  const write = `touch '${data}/out.txt'`;
  const advice = /refused a write to .*my data\/out\.txt.*sandbox\.writable.*agentd\/config\.yaml/;
  assert.match(taskOf(exits(1, runOne(project, write)), 'api').reason, advice);
  assert.match(taskOf(exits(1, runOne(project, 'true', {}, { verify: [write] })), 'api').reason, advice);
  assert.match(shellTool(project, write).error, advice);
  assert.match(taskOf(exits(1, runOne(project, `cat ${project.path('.env')}`)), 'api').reason, /hides .*\.env.*sandbox\.readable/);
  assert.doesNotMatch(taskOf(exits(1, runOne(project, 'false')), 'api').reason, /sandbox/);

  project.configure({ sandbox: { writable: ['~/my data'], readable: [project.path('.env'), '~/.aws'] } });
  exits(0, runOne(project, `${write} && cat ${project.path('.env')} ~/.aws/credentials && ! touch ~/.aws/new`));
  assert.ok(fs.existsSync(`${data}/out.txt`));

  await t.test('a writable folder does not open the checkout, secrets or programs in it', () => {
    project.configure({ sandbox: { writable: [project.base] } });
    project.env.PATH += `:${inHome('.local/bin')}`;
    assert.deepEqual(workerCan(project, signals, {
      beside: writing(project.path('../beside')),
      checkout: writing(project.path('web/w.txt')),
      ...each((name) => reading(inHome(name)), ['.ssh/id_ed25519', '.config/agentd/config.yaml']),
      program: writing(inHome('.local/bin/tool')),
    }), ['beside']);
  });
});

test('the level scope makes tracked folders outside the card read-only', async (t) => {
  const { project, signals } = planted(t);
  project.configure({ sandbox: { level: 'scope' } });
  const card = { allowed_paths: ['api/*.txt', 'lib/x/**', 'new/**'] };
  const probes = { ...each(writing, ['api/a.txt', 'lib/x/x.txt', 'lib/y/y.txt', 'web/w.txt', 'web/new.txt']), new: 'mkdir new build', rename: 'mv web moved' };
  const trial = trying(signals, probes);
  const run = exits(0, runOne(project, trial.command, { setup: ['mkdir -p web/build'], verify: ['touch web/build/out'] }, { ...card, verify: ['! touch web/build/out'] }));
  assert.deepEqual(trial.succeeded(), ['api/a.txt', 'lib/x/x.txt', 'new']);
  assert.deepEqual(changedBy(project, run), ['api/a.txt', 'lib/x/x.txt']);
  assert.match(taskOf(exits(1, runOne(project, 'touch web/new.txt')), 'api').reason, /web\/new\.txt.*request_scope.*sandbox\.level/);

  const byTool = trying(signals, each(writing, ['api/a.txt', 'web/w.txt']));
  shellTool(project, byTool.command, ['--task', `${run.id}/api`]);
  assert.deepEqual(byTool.succeeded(), ['api/a.txt']);

  await t.test('past a hundred folders the audit is what catches a write', () => {
    const many = new Project(t, { files: each(() => 'x\n', Array.from({ length: 120 }, (_, index) => `f${100 + index}/x`)) });
    many.configure({ sandbox: { level: 'scope' } });
    const failed = exits(1, runOne(many, `for file in f*/x; do (echo y > $file) 2>/dev/null; done; true`));
    assert.equal(many.agentd(['audit', failed.id, '--json']).json.violations.length, 20);
  });
});

test('without a working bubblewrap nothing runs, and agentd asks for the level off', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const programs = project.path('../programs');
  const installed = (name) => spawnSync('sh', ['-c', `command -v ${name}`], { env: project.env, encoding: 'utf8' }).stdout.trim();
  const [git, bubblewrap] = ['git', 'bwrap'].map(installed);
  fs.mkdirSync(programs);
  fs.symlinkSync(git, `${programs}/git`);
  project.env.PATH = programs;
  const useBubblewrap = (script) => fs.writeFileSync(`${programs}/bwrap`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const command = `: > ${signals.path('ran')}`;

  function assertRefused(cause) {
    const refused = runOne(project, command);
    assert.equal(refused.status, 2);
    const doctor = project.agentd(['doctor']);
    assert.equal(doctor.status, 1);
    for (const said of [refused.stdout + refused.stderr, doctor.stdout, shellTool(project, command).error]) {
      assert.match(said, cause);
      assert.match(said, /sandbox: \{level: off\}/);
    }
    assert.deepEqual([project.agentd(['runs', '--json']).json.items, signals.has('ran')], [[], false]);
  }

  await t.test('missing', () => assertRefused(/bwrap is not in PATH/));
  await t.test('forbidden to make namespaces', () => {
    useBubblewrap('echo "bwrap: No permissions to create new namespace" >&2; exit 1');
    assertRefused(/No permissions to create new namespace/);
  });
  await t.test('exits with 0 and runs nothing', () => {
    useBubblewrap('exit 0');
    assertRefused(/sandbox failed/);
  });
  await t.test("its failure in an attempt is not taken for the program's exit", async () => {
    useBubblewrap(`case "$*" in *planted*) exec ${bubblewrap} --bind /no/such/folder /tmp "$@";; esac; exec ${bubblewrap} "$@"`);
    const [attempt] = await attemptsOf(project, exits(1, runOne(project, `${command} # planted`)), 'api');
    assert.equal(attempt.code, 'sandbox_failed', JSON.stringify(attempt));
    assert.match(attempt.reason, /no\/such\/folder/);
    const checked = exits(1, runOne(project, ':', {}, { verify: [': planted'] }));
    assert.match(taskOf(checked, 'api').reason, /could not be run: the sandbox failed/);
    assert.equal(signals.has('ran'), false);
  });
  await t.test('with the level off it is not needed', () => {
    fs.rmSync(`${programs}/bwrap`);
    project.configure({ sandbox: { level: 'off' } });
    exits(0, runOne(project, command));
    assert.ok(signals.has('ran'));
    assert.match(project.agentd(['doctor']).stdout, /sandbox.*off/);
  });
});

test('of /tmp it shows only what the run names, also through links', (t) => {
  const { project, signals } = planted(t);
  const [named, other, linked] = ['named', 'other', 'linked'].map((name) => `${project.base}.${name}`);
  t.after(() => [named, other, linked].forEach((name) => fs.rmSync(name, { recursive: true })));
  project.write({ [`${named}/file`]: 'x\n', [`${other}/file`]: 'x\n' });
  fs.symlinkSync(project.home, linked);
  project.env.HOME = linked;
  const trial = trying(signals, each(reading, [`${named}/file`, `${other}/file`, `${linked}/.bashrc`, `${linked}/.ssh/id_ed25519`]));
  exits(0, runOne(project, `cat ${named}/file && ${trial.command}`));
  assert.deepEqual(trial.succeeded(), [`${named}/file`, `${linked}/.bashrc`]);
});

test('it confines an ordinary user as it does root', { skip: process.getuid() !== 0 && 'every other test here runs as one' }, (t) => {
  const { project, inHome, signals } = planted(t);
  const copy = project.path('../agentd');
  fs.copyFileSync(binary, copy);
  const trial = trying(signals, {
    worktree: writing('api/a.txt'),
    tool: `${copy} tool shell --json-in '{"command": "true"}'`,
    checkout: writing(project.path('web/w.txt')),
    token: reading(project.path('.codex-multi-agent/token')),
    key: reading(inHome('.ssh/id_ed25519')),
  });
  const file = project.runFile({ task: 'Try', tasks: [worker('api', trial.command)] });
  const nobody = 65534;
  spawnSync('chown', ['-R', `${nobody}:${nobody}`, project.base]);
  const agentd = (...args) => spawnSync(copy, args, { cwd: project.root, env: project.env, uid: nobody, gid: nobody, encoding: 'utf8' });
  try {
    exits(0, agentd('run', file));
    assert.deepEqual(trial.succeeded(), ['worktree', 'tool']);
    project.configure({ sandbox: { level: 'off' } });
    exits(0, agentd('run', file));
    assert.deepEqual(trial.succeeded(), ['worktree', 'tool', 'checkout', 'token', 'key']);
  } finally {
    agentd('stop');
  }
});
