// The daemon's wall clock jumps, by way of libfaketime. The machine's own clock is left alone.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { calling } from './support/coordination.mjs';
import { loggedErrors, startHeldRun } from './support/faults.mjs';
import { Project, sanitizer, until } from './support/project.mjs';
import { Signals, exits, isAlive, reporting, taskOf, worker } from './support/runs.mjs';
import { daemonPid, get, historyOf } from './support/supervision.mjs';

const library = fs.readdirSync('/usr/lib').map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
const skip = library === undefined ? 'libfaketime is not installed' : sanitizer() && 'a sanitizer must be the first library to load';
const day = 86_400;

/** `setClock` puts the daemon that many seconds from the true time, and checks that it has noticed. */
function projectWithClock(t, ...flags) {
  const project = new Project(t);
  const file = project.path('../clock');
  fs.writeFileSync(file, '+0');
  const faking = { LD_PRELOAD: library, FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: '1', DONT_FAKE_MONOTONIC: '1', NO_FAKE_STAT: '1' };
  exits(0, project.agentd(['serve', '--detach', ...flags], { env: { ...project.env, ...faking } }));
  project.env.LD_PRELOAD = ''; // A run's programs get the caller's environment over the daemon's.
  async function setClock(seconds) {
    fs.writeFileSync(`${file}.new`, seconds < 0 ? `${seconds}` : `+${seconds}`);
    fs.renameSync(`${file}.new`, file);
    const [{ at }] = (await get(project, '/schedule-times?every=1s')).times;
    assert.ok(Math.abs((Date.parse(at) - Date.now()) / 1000 - seconds) < day / 2, at);
  }
  return { project, signals: new Signals(project), setClock };
}

for (const [direction, seconds] of [['forward', 400 * day], ['back', -400 * day]]) {
  test(`a clock set ${direction} neither times an attempt out nor ends the daemon`, { skip }, async (t) => {
    const { project, signals, setClock } = projectWithClock(t, '--idle-timeout', '10m');
    const pid = daemonPid(project);
    await startHeldRun(project, signals, { timeout: '10m', max_attempts: 1 });
    await setClock(seconds);
    signals.send('go');
    exits(0, project.agentd(['wait']));
    const [[started], [ended]] = [await historyOf(project, 'api', 'started_at'), await historyOf(project, 'api', 'ended_at')];
    assert.equal(Math.round((Date.parse(ended) - Date.parse(started)) / 1000 / day), seconds / day);
    for (const verb of ['report', 'trace', 'land']) {
      const result = project.agentd([verb]);
      exits(0, result);
      assert.doesNotMatch(result.stdout, /\s-\d+(\.\d+)? ?(ms|s|m|h|d)\b/, 'no duration is negative');
    }
    assert.ok(isAlive(pid));
    assert.deepEqual(loggedErrors(project), []);
  });
}

test('a time-out still ends an attempt after the clock is set back', { skip }, async (t) => {
  const { project, signals, setClock } = projectWithClock(t);
  await startHeldRun(project, signals, { timeout: '2s', max_attempts: 1 });
  await setClock(-day);
  assert.match(taskOf(exits(1, project.agentd(['wait', '--json'])), 'api').reason, /timed out/);
});

test('a finding from before the clock was set back is closed by its fix', { skip }, async (t) => {
  const { project, signals, setClock } = projectWithClock(t);
  const fixing = `mkdir -p api; echo $AGENTD_ATTEMPT > api/work; [ $AGENTD_ATTEMPT = 1 ] || { ${signals.sending('up')}; ${signals.awaiting('go')}; }`;
  const findings = [{ severity: 'P1', title: 'Too early', file: 'api/work' }];
  const review = { id: 'review', role: 'Reviewer', dependencies: ['api'], command: `! grep -q 1 api/work || ${reporting({ summary: 'No', findings })}` };
  exits(0, project.run({ task: 'Review', tasks: [worker('api', fixing), review] }, '--detach'));
  await signals.received('up');
  await setClock(-day);
  signals.send('go');
  assert.equal(exits(0, project.agentd(['wait', '--json'])).rounds, 1);
});

test('an approval from before the clock was set back does not restart a blocked task for ever', { skip }, async (t) => {
  const { project, setClock } = projectWithClock(t);
  const asking = `[ $AGENTD_ATTEMPT != 1 ] || ${calling('request_scope', { paths: ['docs/**'], reason: 'Document it' })}`;
  const command = `${asking}; [ $AGENTD_ATTEMPT -lt 6 ] || exit 0; ${reporting({ status: 'blocked', summary: 'Stuck' })}`;
  exits(3, project.run({ task: 'Ask', tasks: [worker('api', command)] }));
  exits(0, project.agentd(['pause']));
  const [{ id }] = (await get(project, '/approvals')).items;
  assert.equal((await project.api('POST', `/runs/r1/approvals/${id}/approve`)).status, 200);
  await setClock(-day);
  exits(0, project.agentd(['resume']));
  assert.equal(taskOf(exits(3, project.agentd(['wait', '--json'])), 'api').attempts, 2);
});

test('a schedule fires once for a year that is skipped, and goes on when the clock is put right', { skip }, async (t) => {
  const { project, setClock } = projectWithClock(t);
  exits(0, project.agentd(['schedules', 'add', 'hourly', '--every', '1h', '--file', project.runFile({ task: 'Tick', tasks: [worker('api')] })]));
  const firings = async () => (await get(project, '/schedules/hourly/firings')).items;
  await setClock(365 * day + 1800);
  const [firing] = await until(async () => (await firings()).length > 0 && firings(), 'a firing');
  assert.equal(firing.missed, 365 * 24 - 1);
  await setClock(0);
  await until(async () => Date.parse((await get(project, '/schedules/hourly')).next_at) < Date.now() + 1000 * day, 'the next time to be worked out again');
  assert.equal((await firings()).length, 1);
});
