// The command line as people and scripts see it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Project, until } from './support/project.mjs';
import { Signals, exits, reporting, worker } from './support/runs.mjs';
import { controlCharacter, onTerminal } from './support/terminal.mjs';

test('looking at a run', async (t) => {
  const project = new Project(t);
  const api = worker('api', 'echo said in attempt $AGENTD_ATTEMPT; mkdir -p api; echo x > api/a; test $AGENTD_ATTEMPT = 2 || echo x > stray');
  const result = project.run({ task: 'Look', verify: ['echo checked'], tasks: [api] });

  await t.test('run prints the run as JSON, and plain lines of progress in a pipe', () => {
    const { id, title, status, branch, base, tasks: [task] } = exits(0, result);
    assert.deepEqual([id, title, status, branch, base], ['r1', 'Look', 'completed', 'agentd/r1', project.git('rev-parse', 'HEAD')]);
    assert.deepEqual(task, { ...task, id: 'api', role: 'Worker', title: 'api', status: 'completed', reason: '', attempts: 2, allowed_paths: ['api/**'], dependencies: [] });
    assert.match(result.stderr, /^api: attempt 1 started\napi: attempt 1 failed: .*stray.*\napi: attempt 2 started\napi: attempt 2 completed/m);
    assert.doesNotMatch(result.stderr, controlCharacter);
  });
  await t.test('every verb gives one JSON value, with the options before or after it', () => {
    for (const words of ['status', 'wait', 'runs', 'logs', 'logs api', 'diff', 'diff api', 'why api', 'audit', 'report', 'url', 'token', 'open --print']) {
      const args = words.split(' ');
      const value = exits(0, project.agentd([...args, '--json', '-C', project.root], { cwd: project.home }));
      assert.equal(typeof value, 'object', words);
      assert.deepEqual(project.agentd(['--json', ...args]).json, value);
    }
    assert.deepEqual(project.agentd(['status', '--json']).json, result.json);
  });
  await t.test('a reader that leaves early changes no exit code', async () => {
    const { child, done } = project.start(['report']);
    child.stdout.destroy();
    const { status, stderr } = await done;
    assert.deepEqual([status, stderr], [0, '']);
  });
  await t.test('logs and diff show any attempt, and the diff applies', () => {
    assert.match(project.agentd(['logs']).stdout, /said in attempt 2[^]*checked/);
    assert.match(project.agentd(['logs', 'r1/api', '--attempt', '1']).stdout, /said in attempt 1/);
    assert.match(project.agentd(['diff', 'api', '--attempt', '1']).stdout, /b\/stray/);
    spawnSync('git', ['apply'], { cwd: project.root, env: project.env, input: project.agentd(['diff']).stdout });
    assert.equal(project.git('status', '--porcelain', '-uall'), '?? api/a');
  });
  await t.test('bad input exits 2 and names the cause, also as JSON', () => {
    const cases = { stauts: /"status"/, 'status --bogus': /--bogus/, 'status r9': /r9/, 'why apj': /apj/, 'logs api --attempt 9': /9/,
      run: /FILE/, 'wait --timeout soon': /timeout/, 'serve --port 70000': /port/, 'status -C /no/such/folder': /no\/such\/folder/ };
    for (const [words, message] of Object.entries(cases)) {
      const refused = project.agentd([...words.split(' '), '--json']);
      assert.match(exits(2, refused).error.message, message);
      assert.match(refused.stderr, message);
    }
  });
  await t.test('wait exits 1 for a failed run and 3 for a waiting one; status exits 0', () => {
    project.run({ task: 'Fail', max_attempts: 1, tasks: [worker('a', 'false')] });
    project.run({ task: 'Wait', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] });
    assert.deepEqual(['r1', 'r2', 'r3'].map((id) => [project.agentd(['wait', id]).status, project.agentd(['status', id]).status]), [[0, 0], [1, 0], [3, 0]]);
    assert.equal(project.agentd(['status', '--json']).json.id, 'r3');
  });
});

test('with -C, a relative file is written in that folder', (t) => {
  const project = new Project(t);
  exits(0, project.run({ task: 'Write', tasks: [worker('api')] }));
  const evaluate = 'eval --case core-read-a-fact';
  for (const words of ['backup out.zip', 'trace r1 --export bundle', 'findings r1 -o out.sarif', 'artefacts r1 --save files',
    `${evaluate} --junit out.xml`, `${evaluate} -o out.json`]) {
    const args = words.split(' ');
    exits(0, project.agentd([...args, '--json', '-C', project.root], { cwd: project.home }));
    assert.deepEqual([project.root, project.home].map((folder) => fs.existsSync(path.join(folder, args.at(-1)))), [true, false], words);
  }
});

test('a terminal gets a live table, and Ctrl-C leaves the run going', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const tasks = [worker('api', signals.awaiting('go')), worker('web', undefined, { dependencies: ['api'] })];
  const first = onTerminal(project, ['run', project.runFile({ task: 'Watch', tasks })]);
  await until(() => /api +Worker +working.*\s+web +Worker +pending/.test(first.screen), 'the table');
  first.child.stdin.write('\x03');
  assert.notEqual(await first.done, 0);

  const second = onTerminal(project, ['wait']);
  await until(() => /api +Worker +working/.test(second.screen), 'the table');
  signals.send('go');
  assert.equal(await second.done, 0);
  assert.match(second.screen, /\x1b\[\d+F[^]*r1 completed/);
});

test("control characters in users' and agents' text never reach the terminal", async (t) => {
  const project = new Project(t);
  const hostile = 'mark\x1b]0;title\x07\x9b2J\rend';
  const report = reporting({ summary: hostile, risks: [hostile], findings: [{ title: hostile }] });
  const tasks = [worker('api', `mkdir api; echo '${hostile}' | tee 'api/${hostile}'; ${report}`, { title: hostile }),
    worker('stray', `touch '${hostile}'; echo '${hostile}'`)];
  const file = project.runFile({ task: hostile, max_attempts: 1, tasks });
  for (const args of [['run', file, '--dry-run'], ['run', file], ['status'], ['runs'], ['logs'], ['diff'], ['why', 'stray'], ['audit'], ['report'], ['status', hostile], ['status', '--json']]) {
    const terminal = onTerminal(project, args);
    await terminal.done;
    const withoutOwnRedrawing = terminal.screen.replace(/\x1b\[\d+F\x1b\[J|\r(?=\n)/g, '');
    assert.match(withoutOwnRedrawing, /mark/, args.join(' '));
    assert.doesNotMatch(withoutOwnRedrawing, controlCharacter, args.join(' '));
  }
  assert.equal(project.agentd(['status', '--json']).json.title, hostile);
});

test('a mistyped verb gets a suggestion, also when another verb follows it', (t) => {
  const project = new Project(t);
  for (const [args, message] of [
    [['schedule'], /did you mean "schedules"/], [['schedule', 'resume', 'nightly'], /did you mean "schedules"/],
    [['status', 'r1', 'r2'], /not expected: r2; see `agentd status --help`/],
  ]) {
    const { status, stderr } = project.agentd(args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});
