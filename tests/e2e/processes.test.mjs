// However an attempt ends, at every sandbox level, its processes end with it and no others do.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Project, until } from './support/project.mjs';
import { attemptsOf, exits, isAlive, Signals, worker } from './support/runs.mjs';

const stubborn = ['deaf', 'detached', 'stopped'];

/** A command with a child that ignores SIGTERM, an orphan in its own session, and one that is suspended. */
function family(signals, onTerm) {
  const linger = `trap "" TERM HUP; ${signals.sending('$1')}; [ $1 != stopped ] || kill -STOP $$; ${signals.awaiting('never')}`;
  fs.writeFileSync(signals.path('linger'), linger);
  const start = (name) => `sh ${signals.path('linger')} ${name}`;
  const command = `exec 2>/dev/null; trap '${onTerm}' TERM; ${start('deaf')} & (setsid ${start('detached')} &); (setsid ${start('stopped')} &)
    ${signals.sending('shell')}; ${signals.awaiting('never')}`;
  return { command, marks: () => Promise.all(['shell', ...stubborn].map((name) => signals.received(name))) };
}

for (const level of ['worktree', 'scope', 'off']) {
  test(`level ${level}`, async (t) => {
    const project = new Project(t);
    project.configure({ sandbox: { level } });
    const start = (command, card) => exits(0, project.run({ task: 'Linger', max_attempts: 1, tasks: [worker('a', command, card)] }, '--detach'));

    const endings = {
      cancel: { end: (run) => exits(0, project.agentd(['cancel', run.id])) },
      'a time-out': { card: { timeout: '4s' }, end: (run) => exits(1, project.agentd(['wait', run.id])) },
      "the daemon's SIGKILL": {
        async end(run, marks) {
          const { pid } = JSON.parse(project.read('.codex-multi-agent/daemon.json'));
          process.kill(pid, 'SIGKILL');
          await until(() => ![pid, ...marks].some(isAlive), 'every process to end');
          project.agentd(['cancel', run.id]);
        },
      },
    };
    for (const [ending, { card, end }] of Object.entries(endings)) {
      await t.test(`${ending} sends SIGTERM first, and leaves only a bystander of the same name`, async (t) => {
        const signals = new Signals(project);
        // It goes on after SIGTERM, so it has to be killed too.
        const { command, marks } = family(signals, `touch ${signals.path('warned')}`);
        const others = new Signals(project);
        family(others, '');
        const bystander = spawn('sh', [others.path('linger'), 'deaf'], { env: project.env, stdio: 'ignore' });
        t.after(() => bystander.kill('SIGKILL'));
        const run = start(command, card);
        const started = await marks();
        assert.ok(card || started.every(isAlive));
        await end(run, started);
        assert.deepEqual(started.filter(isAlive), []);
        assert.ok(signals.has('warned'));
        assert.ok(isAlive(await others.received('deaf')));
      });
    }

    await t.test('an exit status is told from a signal', async () => {
      const expected = { 'exit 1': /exited with 1$/, 'exit 137': /exited with 137$/, 'kill -KILL $$': /killed by SIGKILL$/, 'kill -TERM 0': /killed by SIGTERM$/ };
      const run = exits(1, project.run({ task: 'End', max_attempts: 1, tasks: Object.keys(expected).map((command, index) => worker(`t${index}`, command)) }));
      project.connect();
      for (const [index, reason] of Object.values(expected).entries()) assert.match((await attemptsOf(project, run, `t${index}`))[0].reason, reason);
    });

    await t.test("processes that get a dead daemon's pids, and its agents', are left alone", () => {
      const script = fileURLToPath(new URL('support/reused-pids.mjs', import.meta.url));
      // The shell is the namespace's first process, which collects orphans.
      const inNamespace = ['--user', '--map-root-user', '--pid', '--kill-child', '--mount-proc', 'sh', '-c', '"$@"; exit $?', 'sh'];
      const result = spawnSync('unshare', [...inNamespace, process.execPath, script, level], { encoding: 'utf8', timeout: 300_000 });
      assert.equal(result.status, 0, result.stderr);
      const { reused, survivors } = JSON.parse(result.stdout);
      assert.ok(reused.length >= 3, result.stdout);
      assert.deepEqual(survivors, reused);
    });
  });
}
