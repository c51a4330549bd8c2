// `agentd tool`: JSON in and out, within a card's limits.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { binary, Project } from './support/project.mjs';
import { isAlive, Signals } from './support/runs.mjs';

const files = {
  'api/a.js': 'needle in api\n',
  'web/b.js': 'needle in web\n',
  'deploy.yml': 'steps\n',
  '.env': 'needle SECRET\n',
  'secrets/token.txt': 'needle SECRET\n',
};

/** Calls a tool and checks that its exit code agrees with its result. */
function tool(project, name, input = {}, flags = [], options = {}) {
  const { status, json } = project.agentd(['tool', name, '--json', ...flags], { input: JSON.stringify(input), ...options });
  assert.equal(status, json.ok ? 0 : 1, JSON.stringify(json));
  return json;
}

function refused(result, reason) {
  assert.equal(result.ok, false);
  assert.match(result.error, reason);
}

test('the catalog lists six tools whose commands work', (t) => {
  const project = new Project(t);
  const catalog = project.agentd(['tool', '--json']).json;
  assert.deepEqual(catalog.tools.map(({ name }) => name),
    ['git_tool', 'lint_tool', 'repo_index_tool', 'shell_tool', 'test_runner_tool', 'worktree_tool']);
  assert.equal(catalog.count, 6);
  const shell = (line) => spawnSync('sh', ['-c', line], { cwd: project.root, env: project.env, encoding: 'utf8' }).stdout;
  for (const entry of catalog.tools) {
    assert.match(shell(entry.cli_help), new RegExp(`Usage: agentd tool ${entry.name}[^]*allowed_paths`));
    assert.equal(JSON.parse(shell(entry.self_check)).ok, true);
  }
  assert.match(project.agentd(['tool']).stdout, /shell_tool +Run a command/);
  assert.equal(fs.existsSync(project.path('.codex-multi-agent')), false, 'no daemon is needed');
});

test('input comes from stdin, a text or a file, and bad input is named', (t) => {
  const project = new Project(t, { files: { 'in.json': '\uFEFF{"command":\r\n"echo file"}\r\n' } });
  const call = (args, input = '') => {
    const { status, stdout } = project.agentd(['tool', ...args], { input });
    return { status, ...JSON.parse(stdout) };
  };
  assert.equal(call(['shell', '--json-in', '{"command":"echo text"}'], '{"command":"false"}').stdout, 'text\n');
  assert.equal(call(['shell', '--json-in', 'in.json']).stdout, 'file\n');
  assert.equal(call(['git']).action, 'status');
  for (const [args, input] of [[['gti']], [['git'], '{'], [['git'], '[]'], [['git', '--json-in', 'absent']], [['git'], `${' '.repeat(1 << 20)}{}`]]) {
    const { status, ok } = call(args, input);
    assert.deepEqual([status, ok], [2, false], args.join(' '));
  }
  refused(tool(project, 'shell'), /"command" is required/);
  refused(tool(project, 'shell', { command: 'ls', allowed_comands: ['pwd'] }), /did you mean "allowed_commands"/);
  refused(tool(project, 'git', { action: 'push' }), /status, diff, name-only/);
  refused(tool(project, 'git', { repo_root: project.home }), /not in a git checkout/);
});

test('git_tool shows staged, unstaged and new files, but no secret', (t) => {
  const project = new Project(t, { files });
  assert.equal(tool(project, 'git', { action: 'diff' }).changed, false);
  project.write({ 'api/a.js': 'staged\n', 'web/b.js': 'unstaged\n', '--output=é x': 'new\n', '.env': 'SECRET 2\n', 'new.pem': 'SECRET\n' });
  project.git('add', 'api');
  assert.deepEqual(tool(project, 'git').entries.map(({ status, path }) => `${status} ${path}`), ['M api/a.js', 'M web/b.js', '?? --output=é x']);
  const { diff, changed } = tool(project, 'git', { action: 'diff' });
  assert.ok(changed);
  assert.match(diff, /\+staged[^]*\+unstaged[^]*\+new/);
  assert.doesNotMatch(diff, /SECRET/);
  const names = (input) => tool(project, 'git', { action: 'name-only', ...input }).files;
  assert.deepEqual(names({ allowed_paths: ['api/**'] }), ['api/a.js']);
  assert.deepEqual(names({ paths: ['api', 'web'], blocked_paths: ['a.js'] }), ['web/b.js']);
  assert.equal(tool(project, 'git', { action: 'diff', paths: ['.env', '--output=out'] }).diff, '');
  assert.equal(fs.existsSync(project.path('out')), false);
  refused(tool(project, 'git', { paths: ['../x'] }), /\.\.\/x/);
});

test('a diff hides a secret below a former file, is bounded, and needs no commit', (t) => {
  const project = new Project(t, { files: { config: 'plain\n' } });
  fs.rmSync(project.path('config'));
  project.write({ 'config/.env': 'SECRET\n', 'config/z.txt': 'line\n'.repeat(100_000) });
  project.git('add', '--all');
  const { diff, truncated } = tool(project, 'git', { action: 'diff' });
  assert.match(diff, /-plain/);
  assert.doesNotMatch(diff, /SECRET/);
  assert.deepEqual([truncated, diff.length], [true, 200_000]);

  const unborn = new Project(t, { commit: false });
  unborn.git('add', '--all');
  assert.match(tool(unborn, 'git', { action: 'diff' }).diff, /\+scratch/);
});

test('repo_index_tool lists and searches only what may be seen', (t) => {
  const project = new Project(t, { files: { ...files, '.gitignore': 'out\n', 'out/x.js': 'needle\n', 'api/dos.txt': '\uFEFFfirst\r\nlast\r\n', 'api/bin': 'needle\0' } });
  project.write({ '../outside/x.js': 'needle SECRET\n' });
  fs.symlinkSync('../.env', project.path('api/env.js'));
  fs.symlinkSync('../../outside/x.js', project.path('api/out.js'));
  const grep = (input) => tool(project, 'repo_index', { action: 'grep', ...input });
  assert.deepEqual(tool(project, 'repo_index', { glob: '*.js' }).files, ['api/a.js', 'web/b.js']);
  assert.deepEqual(grep({ pattern: 'ne+dle' }).matches, [
    { file: 'api/a.js', line: 1, text: 'needle in api' }, { file: 'web/b.js', line: 1, text: 'needle in web' }]);
  assert.equal(grep({ pattern: 'needle', allowed_paths: ['web/'] }).count, 1);
  assert.equal(grep({ pattern: 'SECRET', repo_root: 'secrets' }).count, 0);
  assert.deepEqual(grep({ pattern: '^(first|last)$' }).matches.map(({ line }) => line), [1, 2]);
  assert.equal(grep({ pattern: 'api ' }).count, 0);
  const cut = grep({ pattern: 'needle', limit: 1 });
  assert.deepEqual([cut.count, cut.truncated], [1, true]);
  refused(grep({ pattern: '(' }), /regular expression/);
  refused(grep({}), /"pattern" is required/);
  refused(tool(project, 'repo_index', { glob: '../outside/*' }), /outside/);

  // A tracked folder that has become a link.
  fs.rmSync(project.path('web'), { recursive: true });
  project.write({ '../outside/b.js': 'SECRET\n', '../outside/.env': 'SECRET\n' });
  fs.symlinkSync('../outside', project.path('web'));
  assert.equal(grep({ pattern: 'SECRET' }).count, 0);
  assert.deepEqual(tool(project, 'repo_index', { repo_root: '../outside' }).files, ['b.js', 'x.js'], 'a plain folder');
});

test('shell_tool reports how a command ended and keeps the end of its output', (t) => {
  const project = new Project(t, { files });
  const failed = tool(project, 'shell', { command: 'pwd; echo oops >&2; exit 3', cwd: 'api' });
  assert.deepEqual([failed.ok, failed.returncode, failed.stdout, failed.stderr, failed.cwd], [false, 3, `${project.path('api')}\n`, 'oops\n', project.path('api')]);
  const long = tool(project, 'shell', { command: 'seq 200000' });
  assert.ok(long.truncated && long.stdout.length <= 8000 && long.stdout.endsWith('\n200000\n'));
  const slow = tool(project, 'shell', { command: 'sleep 600', timeout: 0.2 });
  assert.deepEqual([slow.ok, slow.timed_out, slow.returncode], [false, true, 124]);
  const signals = new Signals(project);
  project.write({ 'linger.sh': `sh -c '${signals.sending('left')}; sleep 600' & until [ -s ${signals.path('left')} ]; do sleep 0.1; done` });
  assert.equal(tool(project, 'shell', { command: 'sh linger.sh' }).ok, true);
  assert.equal(isAlive(signals.read('left')), false);
});

test('shell_tool matches commands by words and runs nothing of a refused line', (t) => {
  const project = new Project(t, { files });
  fs.symlinkSync(project.home, project.path('away'));
  const shell = (command, rest) => tool(project, 'shell', { command, ...rest });
  assert.equal(shell('cat deploy.yml').stdout, 'steps\n');
  refused(shell('touch ran; git -C . push'), /"git push" is a blocked/);
  refused(shell('touch ran ls', { allowed_commands: ['ls'] }), /not among the allowed/);
  refused(shell('touch ran', { blocked_commands: ['touch'] }), /blocked/);
  refused(shell('touch ran; cat api/../.env'), /\.env is a blocked path/);
  refused(shell('echo > ../ran'), /may not write/);
  assert.equal(fs.existsSync(project.path('ran')), false);
  for (const cwd of ['..', 'away', project.home, 'secrets', 'web']) refused(shell('pwd', { cwd, allowed_paths: ['api', 'secrets'] }), /outside/);
});

test('test runners and linters are detected and run', (t) => {
  const project = new Project(t, { files: {
    'package.json': JSON.stringify({ scripts: { test: 'echo tested' } }),
    'tests/test_a.py': '', Makefile: 'test:\n\tfalse\n', 'ruff.toml': '', 'eslint.config.js': '',
    'node_modules/.bin/eslint': '#!/bin/sh\necho "linted $*"; exit 1\n',
  } });
  fs.chmodSync(project.path('node_modules/.bin/eslint'), 0o755);
  assert.deepEqual(tool(project, 'test_runner').runners.map(({ runner }) => runner), ['npm', 'pytest', 'make']);
  const env = { ...project.env, npm_config_update_notifier: 'false' };
  const tested = tool(project, 'test_runner', { action: 'run' }, [], { env });
  assert.deepEqual([tested.runner, tested.command, tested.returncode], ['npm', 'npm test', 0]);
  assert.match(tested.stdout, /^tested$/m);
  assert.equal(tool(project, 'test_runner', { action: 'run', command: 'exit 4' }).returncode, 4);
  refused(tool(project, 'test_runner', { action: 'run', allowed_commands: ['pytest'] }), /not among/);
  refused(tool(project, 'test_runner', { action: 'run', repo_root: project.home }), /no runner was detected/);

  assert.deepEqual(tool(project, 'lint').linters.map(({ linter }) => linter), ['ruff', 'eslint']);
  const linted = tool(project, 'lint', { action: 'run', linter: 'eslint' });
  assert.deepEqual([linted.ok, linted.command, linted.stdout], [false, 'eslint .', 'linted .\n']);
  refused(tool(project, 'lint', { action: 'run', linter: 'eslnt' }), /did you mean "eslint"/);
  refused(tool(project, 'lint', { action: 'run', command: 'sh deploy.sh' }), /blocked/);
});

test('a named card binds, and the input can only narrow it', (t) => {
  const project = new Project(t, { files: { ...files, 'api/private.js': 'x\n', 'api/test.pem': 'x\n', 'api/real.key': 'x\n', 'agentd.yaml': 'exemptions: [api/test.pem, api/real.key]\n' } });
  refused(tool(project, 'shell', { command: 'touch ran', task_id: 'api' }), /no run/);
  const run = project.run({ task: 'Limits', tasks: [
    { id: 'api', command: 'true', allowed_paths: ['api/**'], blocked_paths: ['private.js', '**/*.key'], allowed_commands: ['ls', 'echo'], blocked_commands: ['ls -R'] },
    { id: 'look', role: 'Explorer', command: 'true' },
  ] }).json;
  const visible = ['api/a.js', 'api/test.pem'];
  assert.deepEqual(tool(project, 'repo_index', { allowed_paths: ['**/*'] }, ['--task', 'api']).files, visible);
  assert.deepEqual(tool(project, 'repo_index', { task_id: 'api', run_id: run.id, repo_root: 'repo' }, [], { cwd: project.base }).files, visible);
  assert.deepEqual(tool(project, 'repo_index', { blocked_paths: ['*.pem'] }, ['--task', `${run.id}/api`]).files, ['api/a.js']);

  const shell = (command, rest) => tool(project, 'shell', { command, task_id: 'api', ...rest });
  assert.equal(shell('echo hi > api/new.txt').ok, true);
  refused(shell('echo hi > web/new.txt'), /may not write/);
  refused(shell('touch ran', { allowed_commands: ['touch'] }), /not among/);
  refused(shell('ls', { allowed_commands: ['echo'] }), /not among/);
  refused(shell('ls -lR', { blocked_commands: [] }), /blocked/);
  for (const command of ['echo > ran', 'touch ran', 'cp deploy.yml ran', 'rm -f api/a.js']) refused(shell(command, { task_id: 'look' }), /only reads/);
  refused(shell('git commit -m x', { task_id: 'look' }), /blocked/);
  assert.equal(shell(`git status 2>/dev/null && cp deploy.yml /tmp`, { task_id: 'look' }).ok, true);
  refused(shell('touch ran', { task_id: 'absent' }), /absent/);
  refused(shell('touch ran', { task_id: '' }), /name one task/);
  refused(shell('touch ran', { task_id: null, run_id: run.id }), /needs a task/);
  refused(tool(project, 'shell', { command: 'touch ran', task_id: 'look' }, ['--task', 'api']), /name one task/);
  assert.equal(fs.existsSync(project.path('ran')), false);

  refused(tool(project, 'worktree', { action: 'create' }, ['--task', 'look']), /only reads/);
  refused(tool(project, 'worktree', { action: 'create', branch: 'other' }, ['--task', 'api']), /only the worktree/);
  assert.equal(tool(project, 'worktree', { action: 'create' }, ['--task', 'api']).branch, 'multi-agent/api-api');
});

test('inside a launched attempt its own card always binds', (t) => {
  const project = new Project(t, { files });
  const signals = new Signals(project);
  const calls = [
    ['list', '', 'repo_index', {}],
    ['shell', '', 'shell', { command: 'pwd' }],
    ['other', '', 'shell', { command: 'pwd', task_id: 'free' }],
    ['away', '', 'repo_index', { repo_root: project.home }],
    ['tokenless', 'AGENTD_TASK_TOKEN=', 'shell', { command: 'pwd' }],
    ['mistaken', 'AGENTD_TASK_TOKEN=wrong', 'shell', { command: 'pwd' }],
  ];
  const command = calls.map(([name, prefix, tool, input]) => `${prefix} '${binary}' tool ${tool} --json-in '${JSON.stringify(input)}' > '${signals.path(name)}';`);
  const run = project.run({ task: 'Limits', tasks: [
    { id: 'api', command: `${command.join(' ')} true`, allowed_paths: ['api/**'], allowed_commands: ['ls'] },
    { id: 'free', command: 'true', allowed_paths: ['web/**'] },
  ] });
  assert.equal(run.status, 0, run.stderr);
  const result = (name) => JSON.parse(signals.read(name));
  assert.deepEqual(result('list').files, ['api/a.js']);
  refused(result('shell'), /not among/);
  refused(result('other'), /another task's card/);
  refused(result('away'), /outside/);
  refused(result('tokenless'), /needs both/);
  refused(result('mistaken'), /token/i);
});

test('worktree_tool makes linked worktrees and drops no work unless forced', (t) => {
  const project = new Project(t, { files });
  const worktree = (input) => tool(project, 'worktree', input);
  const made = worktree({ action: 'create', task_id: 'T001', session_name: 'a b', setup: ['echo ready > made.txt'] });
  const folder = made.worktree_path;
  assert.deepEqual([made.branch, made.branch_existed, made.setup[0].returncode], ['multi-agent/T001-a-b', false, 0]);
  assert.ok(folder.startsWith(path.join(project.home, '.local/state/agentd/')));
  assert.deepEqual(worktree({}).worktrees[1], { path: folder, branch: made.branch, head: project.git('rev-parse', 'HEAD') });
  assert.equal(worktree({ action: 'create', branch: made.branch }).reused, true);

  const remove = (rest) => worktree({ action: 'remove', path: folder, ...rest });
  const commit = () => project.git('-C', folder, '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--allow-empty', '-m', 'Work');
  refused(remove(), /uncommitted/);
  project.git('-C', folder, 'add', '--all');
  commit();
  refused(remove({ delete_branch: true }), /not merged/);
  assert.ok(fs.existsSync(path.join(folder, 'made.txt')));
  assert.equal(remove().removed, folder);
  assert.equal(fs.existsSync(folder), false);

  assert.equal(worktree({ action: 'create', branch: made.branch }).branch_existed, true);
  project.git('merge', '--ff-only', made.branch);
  assert.equal(remove({ delete_branch: true }).deleted_branch, made.branch);
  assert.equal(project.git('branch', '--list', 'multi-agent/*'), '');

  worktree({ action: 'create', branch: made.branch });
  project.git('-C', folder, 'switch', '--detach');
  commit();
  refused(remove(), /on no branch/);
  assert.equal(remove({ force: true }).ok, true);

  refused(remove({ path: project.root, force: true }), /not a linked worktree/);
  refused(worktree({ action: 'create', branch: '--detach' }), /branch's name/);
  refused(worktree({ action: 'create', task_id: 'x', base_ref: '--all' }), /not a commit/);
  refused(worktree({ action: 'create', task_id: 'x', setup: 'git push' }), /blocked/);
  assert.equal(worktree({}).count, 1);
  refused(worktree({ action: 'create', task_id: 'x', setup: 'false' }), /`false` failed/);
});

test('worktree_tool plans one worktree for each writing Worker of an ownership file', (t) => {
  const project = new Project(t);
  const tasks = [
    { task_id: 'T001', session_name: 'look', role: 'Explorer', write_permission: false },
    { task_id: 'T002', session_name: 'api', role: 'Worker', write_permission: true, allowed_paths: ['api/**'] },
    { task_id: 'T003', session_name: 'idle', role: 'Worker', write_permission: false },
  ];
  project.write({ 'ownership.json': JSON.stringify({ schema_version: 1, tasks }), 'torn.json': '{"tasks": [{' });
  const plan = (rest) => tool(project, 'worktree', { action: 'plan', ownership: 'ownership.json', worktrees_root: '../trees', ...rest });
  const folder = path.join(project.base, 'trees/multi-agent-T002-api');
  assert.deepEqual(plan().plans, [
    { task_id: 'T002', session_name: 'api', role: 'Worker', branch: 'multi-agent/T002-api', worktree_path: folder, allowed_paths: ['api/**'] }]);
  assert.equal(fs.existsSync(folder), false);
  assert.equal(plan({ create: true }).created.length, 1);
  assert.ok(fs.existsSync(path.join(folder, 'README.md')));
  refused(plan({ ownership: 'torn.json' }), /torn\.json/);
});
