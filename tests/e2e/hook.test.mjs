// `agentd hook`, called as a coding CLI calls it, while the attempt that it guards is at work.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { calling } from './support/coordination.mjs';
import { Project, sharedFixture } from './support/project.mjs';
import { Signals, changedBy, exits, reporting, worker } from './support/runs.mjs';
import { eventsOf, get, question } from './support/supervision.mjs';

const files = {
  '.gitignore': 'build/\n.env\n*.key\n',
  'agentd.yaml': 'max_attempts: 1\n',
  'api/a.txt': 'a\n',
  'api/go.mod': 'module api\n',
  'go.work.sum': '',
  'web/w.txt': 'w\n',
  'private/plan.md': 'p\n',
  'certs/test.pem': 'public\n',
  'certs/live.pem': 'secret\n',
  '.env.example': 'KEY=\n',
};

const before = (tool_name, tool_input) => ({ hook_event_name: 'PreToolUse', tool_name, tool_input });
const write = (file_path) => before('Write', { file_path, content: 'x' });
const read = (file_path) => before('Read', { file_path });
const shell = (command) => before('Bash', { command });
const patch = (...lines) => before('apply_patch', { command: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

const stepsOf = async (project) => (await get(project, '/runs/r1/tasks/api/activity')).items;

/** A Worker and a Reviewer that wait, each with a way to call its hook. */
async function launch(t, { card = {}, last = 'true', config } = {}) {
  const project = new Project(t, { files });
  const signals = new Signals(project);
  if (config) project.configure(config(project));
  // Once this daemon stops, another test's would take the usual port and answer in its place.
  exits(0, project.agentd(['serve', '--detach', '--port', '0']));
  project.write({ '.env': 'KEY=1\n', 'deploy.key': 'k\n', [path.join(project.home, '.ssh/config')]: 'Host\n' });
  const command = `echo $AGENTD_URL $AGENTD_TASK_TOKEN $PWD $AGENTD_RESULT \${TMPDIR:-/tmp} > ${signals.folder}/$AGENTD_TASK; ${signals.awaiting('end')}`;
  const tasks = [worker('api', `${command}; ${last}`, { blocked_paths: ['private/**', 'api/frozen/**'], ...card }), { id: 'review', role: 'Reviewer', command }];
  exits(0, project.run({ task: 'Guard', copy: ['.env'], exemptions: ['certs/test.pem'], tasks }, '--detach'));
  const agentOf = async (id) => {
    const [url, token, tree, result, temp] = (await signals.received(id)).split(' ');
    const env = { AGENTD_URL: url, AGENTD_TASK_TOKEN: token };
    const hook = (call) => project.agentd(['hook'], { env, input: typeof call === 'string' ? call : JSON.stringify({ cwd: tree, ...call }) });
    return {
      env, tree, result, temp, hook,
      allows(...calls) {
        for (const call of calls) assert.deepEqual(hook(call), { status: 0, stdout: '', stderr: '', json: undefined }, JSON.stringify(call));
      },
      refuses(reason, ...calls) {
        for (const call of calls) {
          const { status, stderr } = hook(call);
          assert.equal(status, 2, JSON.stringify(call));
          assert.match(stderr, reason);
        }
      },
    };
  };
  return { project, signals, api: await agentOf('api'), review: await agentOf('review') };
}

test('the hook judges a call by the card', async (t) => {
  const { project, api, review } = await launch(t, {
    card: { blocked_commands: ['terraform apply'] },
    config: ({ home }) => ({ sandbox: { writable: [path.join(home, 'shared')] } }),
  });

  await t.test('what is allowed leaves no trace', async () => {
    const seq = async () => (await project.api('GET', '/status')).body.last_seq;
    const start = await seq();
    api.allows(write('api/new/b.txt'), write(`${api.tree}/web/../api/a.txt`), read('web/w.txt'), read('/etc/hostname'));
    api.allows(write('go.work.sum')); // The lockfile of a manifest in its scope.
    api.allows(patch('*** Update File: api/a.txt', '*** Move to: api/b.txt'), before('WebSearch', { query: '.env' }));
    api.allows(shell('cd api && echo x > b.txt 2>/dev/null >/dev/stderr; cp ../web/w.txt .; npm install; cat deploy.yml'), shell('rm -rf api'));
    assert.equal(await seq(), start);
    assert.deepEqual(await stepsOf(project), []);
  });

  await t.test('an edit outside the scope is refused, with the way to ask', () => {
    api.refuses(
      /web\/w\.txt is outside your allowed paths: api\/\*\*.*request_scope/,
      write('web/w.txt'), write(`${api.tree}/api/../web/w.txt`), before('Edit', { file_path: 'web/w.txt' }), { ...write('w.txt'), cwd: `${api.tree}/web` },
      patch('*** Add File: api/b.txt', '+b', '*** Delete File: web/w.txt'), patch('*** Update File: api/a.txt', '*** Move to: web/w.txt'),
      shell('echo x >> web/w.txt'), shell('cd web && sed -i s/w/v/ w.txt'), shell('rm -r web/'), shell('rm web/*.txt'), shell('mv web/w.txt api'),
    );
    api.refuses(/web\/a\.txt is outside/, shell('cp api/a.txt web'));
  });

  await t.test('links are followed, also to a file that is not there yet', () => {
    fs.symlinkSync('../web', `${api.tree}/api/folder`);
    fs.symlinkSync('../web/new.txt', `${api.tree}/api/dangling`);
    fs.symlinkSync('../certs/live.pem', `${api.tree}/api/harmless.txt`);
    api.refuses(/web\/new\.txt is outside/, write('api/folder/new.txt'), write('api/dangling'));
    api.refuses(/: top\.txt is outside/, write('api/folder/../top.txt'));
    api.refuses(/certs\/live\.pem is a secret/, read('api/harmless.txt'));
    api.allows(shell('rm api/folder api/dangling'));
  });

  await t.test('a blocked path is refused with no offer to ask', () => {
    api.refuses(/is a blocked path, which no approval opens/, write('api/.env'), write('api/frozen/a'), write('agentd.yaml'), write('build/a.key'));
  });

  await t.test('what the audit lets pass is allowed: ignored files, and clearing a stray one away', () => {
    fs.writeFileSync(`${api.tree}/web/stray.txt`, '');
    api.allows(shell('make > build/log'), shell('mkdir build && cp api/a.txt build'), shell('rm web/stray.txt'));
  });

  await t.test('outside its folder it has only temp files, its result and what the user opened', () => {
    for (const agent of [api, review]) agent.allows(write(agent.result), write(`${agent.temp}/notes.txt`), shell('echo x > /tmp/notes.txt'), write('~/shared/a'));
    api.refuses(/is outside your folder/, write(project.path('api/a.txt')), write(`${review.tree}/api/a.txt`), write(review.result), write('~/.bashrc'), write('/etc/motd'));
  });

  await t.test('a role that only reads may edit nothing', () => {
    review.refuses(/the role Reviewer only reads/, write('api/a.txt'), write('notes.md'), shell('rm api/a.txt'));
    review.allows(read('api/a.txt'), shell('git diff | head'));
  });

  await t.test('secrets are not read', () => {
    api.refuses(
      /is a secret or a blocked path/,
      read('certs/live.pem'), read('private/plan.md'), before('Grep', { pattern: 'x', path: 'private' }), read('~/.ssh/config'), read(project.path('deploy.key')),
      read('~/.claude/.credentials.json'), read(project.path('.env')), read(project.path('.codex-multi-agent/token')),
      shell('openssl x509 -in certs/live.pem'), shell('cd certs; head *.pem'), shell('bash -c "wc < certs/live.pem"'), shell('cat $HOME/.ssh/config'),
    );
    api.allows(read('.env.example'), read('certs/test.pem'), read('agentd.yaml'), shell('ls certs/live.pem; grep -rn config.key api; node a.js config.key'));
  });

  await t.test('a copied secret may be loaded but not shown', () => {
    api.allows(shell('. ./.env && npm test'), shell('node --env-file .env a.js'));
    api.refuses(/copied here for the project's programs/, read('.env'), shell('grep KEY .env'), shell('cp .env api/settings'), shell('cat .env*'));
  });

  await t.test('blocked commands are refused', () => {
    api.refuses(/"git push" is a blocked command/, shell('git add . && git -C . push'));
    api.refuses(/"terraform apply" is a blocked command/, shell('sh -c "terraform apply"'));
  });

  await t.test("Cursor's and Gemini's calls are answered in their dialects", () => {
    const answer = (call) => {
      const { status, stdout } = api.hook(call);
      return [status, stdout && JSON.parse(stdout).permission];
    };
    assert.deepEqual(answer({ ...write('api/a.txt'), hook_event_name: 'preToolUse' }), [0, 'allow']);
    assert.deepEqual(answer({ ...write('web/w.txt'), hook_event_name: 'preToolUse' }), [2, 'deny']);
    assert.deepEqual(answer({ hook_event_name: 'beforeShellExecution', command: 'git push' }), [2, 'deny']);
    assert.deepEqual(answer({ hook_event_name: 'beforeReadFile', file_path: `${api.tree}/.env`, content: 'KEY=1' }), [2, 'deny']);
    assert.equal(api.hook({ ...before('write_file', { file_path: 'api/a.txt' }), hook_event_name: 'BeforeTool' }).stdout, '{}\n');
    api.refuses(/request_scope/, { ...before('run_shell_command', { command: 'touch a', dir_path: 'web' }), hook_event_name: 'BeforeTool' });
  });

  const recordings = sharedFixture('clients');
  await t.test('recorded calls of Claude Code and Codex are understood', { skip: !recordings && 'there are no recordings' }, () => {
    for (const client of ['claude', 'codex']) {
      const lines = fs.readFileSync(`${recordings}/${client}-hook-input.jsonl`, 'utf8').trim().split('\n');
      const statuses = (folder) => lines.map((line) => api.hook(line.replaceAll('"/repo', `"${folder}`)).status);
      assert.deepEqual([statuses(api.tree), statuses(`${api.tree}/api`)], [[2, 2, 2], [0, 0, 0]], client);
    }
  });

  await t.test('input that it cannot judge is refused', () => {
    api.refuses(/could not check this call/, '', '{"hook_event_name":', '[]', before('Write', {}), patch(), write('api/a\0b'), ' '.repeat(1 << 24) + '1');
    api.refuses(/longer than/, shell('x'.repeat(200_000)));
    api.allows(`\ufeff${JSON.stringify(write('api/a.txt'), null, 2).replaceAll('\n', '\r\n')}\r\n`);
  });
});

test('a refusal is recorded, and an approved request counts in the same attempt', async (t) => {
  const { project, signals, api } = await launch(t, { last: 'echo changed > web/w.txt' });
  api.refuses(/request_scope/, write('web/w.txt'));
  const [step] = await stepsOf(project);
  assert.deepEqual([step.kind, step.failed], ['refusal', true]);
  assert.match(step.title, /web\/w\.txt/);
  const [event] = await eventsOf(project, 'attempt.refused');
  assert.deepEqual([event.task, event.data.number], ['api', 1]);
  assert.match(event.data.reason, /web\/w\.txt is outside/);

  const asking = calling('request_scope', { paths: ['web/w.txt'], reason: 'It calls the API' });
  execSync(asking, { env: api.env });
  api.refuses(/request_scope/, write('web/w.txt'));
  exits(0, project.agentd(['approve', 'A001']));
  api.allows(write('web/w.txt'));
  api.refuses(/request_scope/, write('web/other.txt'));
  signals.send('end');
  const run = exits(0, project.agentd(['wait', '--json']));
  assert.deepEqual([changedBy(project, run), run.tasks[0].attempts], [['web/w.txt'], 1]);
  api.refuses(/attempt has ended/, read('api/a.txt'));
});

test('at the sandbox level scope the agent is told to end its turn, and is started again on approval', async (t) => {
  const asking = `${calling('request_scope', { paths: ['web/w.txt'], reason: 'why' })}; ${reporting({ status: 'blocked', summary: 'Waiting', blockers: ['web/w.txt'] })}`;
  const last = `echo changed > web/w.txt || { ${asking}; }`;
  const { project, signals, api } = await launch(t, { card: { max_attempts: 1 }, last, config: () => ({ sandbox: { level: 'scope' } }) });
  api.refuses(/request_scope tool, without waiting, and report blocked/, write('web/w.txt'));
  signals.send('end');
  exits(3, project.agentd(['wait']));
  exits(0, project.agentd(['approve', (await question(project)).id]));
  assert.deepEqual(changedBy(project, exits(0, project.agentd(['wait', '--json']))), ['web/w.txt']);
});

test('a card with allowed_commands permits only those', async (t) => {
  const { api } = await launch(t, { card: { allowed_commands: ['npm test'] } });
  api.allows(shell('npm test -- api'));
  api.refuses(/not among the allowed commands/, shell('npm test && curl localhost'));
});

test('without its attempt the hook refuses, and starts no daemon', async (t) => {
  const { project, api } = await launch(t);
  const input = JSON.stringify(read('api/a.txt'));
  const owner = project.agentd(['hook'], { input, env: { ...api.env, AGENTD_TASK_TOKEN: project.connect().token } });
  assert.deepEqual([owner.status, /may not call/.test(owner.stderr)], [2, true]);

  project.agentd(['stop']);
  for (const [args, env, reason] of [[[], {}, /needs AGENTD_URL and AGENTD_TASK_TOKEN/], [['--json'], {}, /needs AGENTD_URL/], [[], api.env, /cannot reach the daemon/]]) {
    const { status, stderr } = project.agentd(['hook', ...args], { input, env: { ...project.env, ...env } });
    assert.equal(status, 2);
    assert.match(stderr, reason);
  }
  assert.ok(!fs.existsSync(project.path('.codex-multi-agent/daemon.json')));
});
