// Kills a daemon in mid-attempt, gives every pid that it and its agent had to a bystander, and lets the next daemon
// recover, cancel and stop. It needs a PID namespace of its own, and takes a sandbox level.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { Project, until } from './project.mjs';
import { exits, hostPid, isAlive, Signals, worker } from './runs.mjs';

assert.equal(process.ppid, 1, 'not in a namespace of its own');
const project = new Project({ after: (cleanUp) => process.on('exit', cleanUp) });
project.configure({ sandbox: { level: process.argv[2] } });
const signals = new Signals(project);
exits(0, project.run({ task: 'Linger', tasks: [worker('a', `${signals.sending('up-$AGENTD_ATTEMPT')}; ${signals.awaiting('never')}`)] }, '--detach'));

const daemon = JSON.parse(project.read('.codex-multi-agent/daemon.json')).pid;
const parentOf = (pid) => Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^PPid:\t(\d+)/m)[1]);
const pids = [hostPid(await signals.received('up-1'))];
while (pids[0] !== daemon) pids.unshift(parentOf(pids[0]));
process.kill(daemon, 'SIGKILL');
await until(() => !pids.some((pid) => fs.existsSync(`/proc/${pid}`)), 'the pids to be free');

const reused = pids.map((pid) => {
  fs.writeFileSync('/proc/sys/kernel/ns_last_pid', `${pid - 1}`);
  // Each leads a group, as those before it did.
  const bystander = spawn('sleep', ['3600'], { detached: true, stdio: 'ignore' });
  bystander.unref();
  return bystander.pid;
});
assert.deepEqual(reused, pids);

exits(0, project.agentd(['url']));
await signals.received('up-2');
exits(0, project.agentd(['cancel']));
exits(0, project.agentd(['stop']));
console.log(JSON.stringify({ reused, survivors: reused.filter(isAlive) }));
