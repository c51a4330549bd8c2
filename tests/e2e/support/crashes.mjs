// A run of 20 tasks whose daemon is killed at moments that a seed chooses.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './project.mjs';
import { exits, isAlive, reporting, worker } from './runs.mjs';
import { daemonPid, get, supervise } from './supervision.mjs';

export async function killDaemon(project) {
  const pid = daemonPid(project);
  process.kill(pid, 'SIGKILL');
  await until(() => !isAlive(pid));
}

/** Numbers from 0 up to 1, by a linear congruential generator. */
export function randomNumbers(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const workers = Array.from({ length: 18 }, (_, n) => `t${n}`);
const reworked = 't5';

/**
 * Each Worker derives its file from those of its dependencies, so work that is lost or out of order shows in the tree.
 * Like any agent's, a command may be cut short and started again on its own files. A check leaves a stray file, which
 * must not be delivered.
 */
function definition(signals) {
  const noting = `echo $AGENTD_TASK $AGENTD_ATTEMPT >> ${signals.path('starts')}`;
  const tasks = workers.map((id, n) => {
    const dependencies = n < 4 ? [] : [workers[n - 4], workers[n - 3]];
    const mending = id === reworked ? `if grep -q 'Needs a flag'; then touch ${id}/flag; fi` : 'true';
    const deriving = `cat README.md ${dependencies.map((other) => `${other}/sum`).join(' ')} > ${id}/input && cksum ${id}/input > ${id}/sum && rm ${id}/input`;
    return worker(id, `${noting}; mkdir -p ${id}; ${mending}; ${deriving}`, { dependencies, verify: `test -s ${id}/sum && touch ${id}/checked` });
  });
  const findings = [{ severity: 'P1', title: 'Needs a flag', file: `${reworked}/sum` }];
  tasks.push({ id: 'review', role: 'Reviewer', dependencies: workers, command: `test -f ${reworked}/flag || ${reporting({ summary: 'No', findings })}` });
  tasks.push({ id: 'try', role: 'Verifier', dependencies: workers, command: 'test -s t17/sum' });
  return { task: 'Survive', verify: `test $(ls */sum | wc -l) = ${workers.length}`, max_attempts: 2, tasks };
}

/** Gives the final tree and the number of kills. Without a seed the run is left alone. */
export async function runWithCrashes(t, seed) {
  const { project, signals, lines } = supervise(t);
  exits(0, project.run(definition(signals), '--detach'));
  const random = randomNumbers(seed);
  const isRunning = async () => (await get(project, '/runs/r1')).status === 'running';
  const lastSeq = async () => (await get(project, '/status')).last_seq;
  let kills = 0;
  // Counting events makes the moments independent of the machine's speed; the pause moves them in between two events.
  for (project.connect(); seed !== undefined && (await isRunning()); project.connect()) {
    const moment = (await lastSeq()) + Math.floor(random() * 45);
    await until(async () => (await lastSeq()) >= moment || !(await isRunning()));
    await sleep(random() * 30);
    await killDaemon(project);
    kills += 1;
  }
  const run = exits(0, project.agentd(['wait', '--json']));
  assert.equal(run.rounds, 1);
  assert.equal(new Set(lines('starts')).size, lines('starts').length, 'no attempt is started twice');

  const merged = project.git('log', '--format=%(trailers:key=Agentd-Task,valueonly)', run.branch).split('\n').filter(Boolean);
  assert.deepEqual(merged.sort(), [...workers, reworked].map((id) => `r1/${id}`).sort(), 'nothing merges twice');
  for (const id of workers) {
    const statuses = (await get(project, `/runs/r1/tasks/${id}`)).history.map((attempt) => attempt.status);
    assert.match(statuses.join(' '), id === reworked ? /^(interrupted )*completed (interrupted )*completed$/ : /^(interrupted )*completed$/, `${id} is not redone`);
  }
  assert.equal(project.git('status', '--porcelain'), '');
  return { tree: project.git('ls-tree', '-r', run.branch), kills };
}

export async function survivesCrashes(t, seeds) {
  const undisturbed = await runWithCrashes(t);
  for (const seed of seeds) {
    await t.test(`seed ${seed}`, async (t) => {
      const { tree, kills } = await runWithCrashes(t, seed);
      t.diagnostic(`${kills} kills`);
      assert.ok(kills > 0);
      assert.equal(tree, undisturbed.tree);
    });
  }
}
