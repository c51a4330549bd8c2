// Shows that reports reach the sanitizer log, by which scripts/check-all judges a sanitized build. It writes to that
// log, so it runs before the suite, alone.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, Project, sanitizer, until } from '../e2e/support/project.mjs';
import { worker } from '../e2e/support/runs.mjs';
import { daemonPid } from '../e2e/support/supervision.mjs';

const log = path.join(path.dirname(binary), 'sanitizer.log');

async function isReported(words, action) {
  assert.ok(sanitizer(), `${binary} has no sanitizer`);
  fs.writeFileSync(log, '');
  await action();
  await until(() => words.test(fs.readFileSync(log, 'utf8')), `a report of ${words}`);
}

const faults = sanitizer() === 'thread'
  ? { race: /SUMMARY.*data race/ }
  : { 'use-after-free': /SUMMARY.*heap-use-after-free/, leak: /SUMMARY.*leaked/, overflow: /signed integer overflow/ };

for (const [fault, words] of Object.entries(faults)) {
  test(`a planted ${fault} is reported from a detached process with no environment`, () =>
    isReported(words, () => spawnSync(path.join(path.dirname(binary), 'tests/agentd_planted_fault'), [fault], { env: {} })));
}

// A sanitizer reports this signal as it does a fault.
const crash = /SUMMARY.*SEGV/;

test('a crash of the daemon is reported', (t) => {
  const project = new Project(t);
  project.connect();
  return isReported(crash, () => process.kill(daemonPid(project), 'SIGSEGV'));
});

test('a crash of a supervisor is reported', (t) => {
  const project = new Project(t);
  project.configure({ sandbox: { level: 'off' } });
  const command = '[ "$(cat /proc/$PPID/comm)" = agentd-watch ] && kill -SEGV $PPID';
  return isReported(crash, () => project.run({ task: 'Crash', max_attempts: 1, tasks: [worker('api', command)] }));
});

test("a crash of an agent's bridge is reported from inside the sandbox", (t) => {
  const ping = `echo '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'`;
  const command = `[ -d /run/agentd-sandbox ] && cd /tmp && mkfifo in out && exec 3<>in && {
    '${binary}' mcp <in >out & ${ping} >&3; read -r reply <out; kill -SEGV $!; wait; }`;
  return isReported(crash, () => new Project(t).run({ task: 'Crash', max_attempts: 1, tasks: [worker('api', command)] }));
});
