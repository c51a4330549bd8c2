// A daemon with few descriptors and many clients.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { comesToRest, connect, head, survivesCrowd } from './support/crowds.mjs';
import { Project, until } from './support/project.mjs';
import { exits, Signals, worker } from './support/runs.mjs';
import { get } from './support/supervision.mjs';
import { serveLimited } from './support/usage.mjs';

test('1,000 connections to a daemon with 256 descriptors hold up neither clients nor attempts', (t) => survivesCrowd(t, 1000));

test('requests that wait have a share of the descriptors, and give it back', async (t) => {
  const project = new Project(t);
  const pid = serveLimited(project, ['--nofile=256:256']);
  const signals = new Signals(project);
  exits(0, project.run({ task: 'Wait', tasks: [worker('a', signals.awaiting('go'))] }, '--detach'));
  const waiting = [];
  while (waiting.length < 300) waiting.push(await connect(project, head(project, 'GET /api/v1/runs/r1/wait?timeout=300')));
  const answered = (pattern) => waiting.filter(({ received }) => pattern.test(received)).length;
  await until(() => answered(/^HTTP\/1.1 503[^]*daemon_busy/) === 300 - 16, 'the refusals');
  assert.ok(answered(/at most 16 requests that wait/) > 0);
  assert.equal((await get(project, '/runs/r1')).status, 'running');
  await comesToRest(pid);
  signals.send('go');
  await until(() => answered(/^HTTP\/1.1 200[^]*"completed"/) === 16, 'the answers');
  await get(project, '/runs/r1/wait');
});

test('a daemon whose share for waiting requests is taken can still be stopped', async (t) => {
  const project = new Project(t);
  serveLimited(project, ['--nofile=256:256']);
  const holders = [];
  while (holders.length < 17) holders.push(await connect(project, head(project, `PUT /api/v1/holders/h${holders.length}`)));
  await until(() => holders.some(({ received }) => /daemon_busy/.test(received)), 'a refusal');
  exits(0, project.agentd(['stop']));
});

test('a daemon that has no descriptor left serves again once it has', async (t) => {
  const project = new Project(t);
  const pid = serveLimited(project, ['--nofile=256:256']);
  exits(0, spawnSync('prlimit', ['--pid', `${pid}`, '--nofile=3:256']));
  const sleeps = () => fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^voluntary_ctxt_switches:\s*(\d+)/m)[1];
  const before = Number(sleeps());
  const client = await connect(project, head(project, 'GET /healthz'));
  await until(() => sleeps() > before + 3, 'it to sleep between its tries');
  assert.equal(client.received, '');
  exits(0, spawnSync('prlimit', ['--pid', `${pid}`, '--nofile=256:256']));
  assert.match(await until(() => client.received), /^HTTP\/1.1 200/);
});

test('a low soft limit is raised to the hard one', (t) => {
  const pid = serveLimited(new Project(t), ['--nofile=256:1000']);
  assert.match(fs.readFileSync(`/proc/${pid}/limits`, 'utf8'), /open files +1000 +1000/);
});
