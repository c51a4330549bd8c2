// What a run keeps when its daemon, or git, stops at a bad moment.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { killDaemon, survivesCrashes } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits, worker } from './support/runs.mjs';
import { daemonPid } from './support/supervision.mjs';

test('what an agent writes while it is being ended after a crash is kept', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const lastWords = `exec 2>/dev/null; trap 'sleep 1; mkdir api; echo late > api/late; exit' TERM; ${signals.sending('up')}; ${signals.awaiting('never')}`;
  const tasks = [worker('api', `[ "$AGENTD_ATTEMPT" = 2 ] || { ${lastWords}; }`)];
  exits(0, project.run({ task: 'Crash', tasks }, '--detach'));
  await signals.received('up');
  await killDaemon(project);
  assert.deepEqual(changedBy(project, exits(0, project.agentd(['wait', '--json']))), ['api/late']);
});

test("a checkout run's checks run again after a stop", async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const verify = `${signals.sending('up')}; ${signals.awaiting('go')}`;
  exits(3, project.run({ task: 'Check', workspace: 'checkout', agent: 'none', verify, tasks: [{ id: 'a', allowed_paths: 'a' }] }));
  await project.api('POST', '/runs/r1/checks');
  await signals.received('up');
  project.agentd(['stop']);
  signals.send('go');
  assert.equal(exits(3, project.agentd(['wait', '--json'])).gates.verify_complete.status, 'passed');
});

test('cancel ends a checkout that hangs in a filter', async (t) => {
  const project = new Project(t, { files: { '.gitattributes': '*.big filter=slow\n', 'a.big': 'x\n' } });
  const signals = new Signals(project);
  project.git('config', 'filter.slow.smudge', `${signals.sending('up')}; ${signals.awaiting('never')}`);
  const run = exits(0, project.run({ task: 'Hang', tasks: [worker('api')] }, '--detach'));
  await signals.received('up');
  assert.equal(exits(0, project.agentd(['cancel', '--json'])).status, 'cancelled');
  assert.equal((await attemptsOf(project, run, 'api'))[0].status, 'cancelled');
});

test('a state folder with a .gitignore of its own stays hidden, and keeps its one daemon', async (t) => {
  const project = new Project(t);
  project.write({ '.codex-multi-agent/.gitignore': '*.log' });
  exits(3, project.run({ task: 'Watch', workspace: 'checkout', tasks: [] }));
  const pid = daemonPid(project);
  project.agentd(['audit']);
  project.agentd(['url']);
  assert.equal(daemonPid(project), pid);
  assert.equal(project.git('status', '--porcelain'), '');
  project.agentd(['stop']);
  await until(() => !fs.existsSync(project.path('.codex-multi-agent/daemon.json')));
});

test('a run whose daemon is killed at random moments ends with the tree of an undisturbed one', (t) => survivesCrashes(t, [1]));
