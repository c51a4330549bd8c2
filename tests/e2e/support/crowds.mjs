// More connections than a daemon has descriptors for.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Project, until } from './project.mjs';
import { exits, Signals, worker } from './runs.mjs';
import { get } from './supervision.mjs';
import { serveLimited, usageOf } from './usage.mjs';

/** The head of a request from the owner. */
export function head(project, line, headers = {}) {
  const all = { host: '127.0.0.1', authorization: `Bearer ${project.daemon.token}`, ...headers };
  return `${line} HTTP/1.1\r\n${Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`;
}

/** A connection that sends `text`, keeps what comes in `received`, and never hangs up by itself. */
export async function connect(project, text = '') {
  const socket = net.connect({ host: '127.0.0.1', port: new URL(project.daemon.url).port, allowHalfOpen: true });
  socket.received = '';
  socket.on('error', () => {}).on('data', (bytes) => (socket.received += bytes)).unref();
  await once(socket, 'connect');
  if (text) socket.write(text);
  return socket;
}

/** The processor time of the daemon's event loop, and how often it has gone to sleep. */
function effortOf(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/task/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  const sleeps = fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^voluntary_ctxt_switches:\s*(\d+)/m)[1];
  return `${stat[0]} ${stat[11]} ${stat[12]} ${sleeps}`;
}

/** A loop that spins or polls never stays asleep from one look to the next. */
export function comesToRest(pid) {
  return until(async () => {
    const before = effortOf(pid);
    await sleep(300);
    return before.startsWith('S') && effortOf(pid) === before;
  }, 'the event loop to rest');
}

export async function survivesCrowd(t, size) {
  const project = new Project(t);
  const pid = serveLimited(project, ['--nofile=256:256']);
  const signals = new Signals(project);
  const ids = ['a', 'b', 'c', 'd'];
  const tasks = ids.map((id) => worker(id, `${signals.sending(id)}; ${signals.awaiting('go')}; ${worker(id).command}`));
  const resting = usageOf(pid).descriptors;
  exits(0, project.run({ task: 'Under way', max_attempts: 1, verify: ['true'], tasks }, '--detach'));
  for (const id of ids) await signals.received(id);
  const early = await connect(project, head(project, 'GET /api/v1/events'));
  await until(() => early.received, 'the stream to open');

  const kinds = {
    idle: '',
    stream: head(project, 'GET /api/v1/events'),
    'slow head': 'GET /healthz HTTP/1.1\r\nx-slow: ',
    'slow body': head(project, 'POST /api/v1/runs', { 'content-length': 1 << 20 }),
    'idle after a request': head(project, 'GET /api/v1/status'),
  };
  const crowd = [];
  const ofKind = (...names) => crowd.filter(({ kind }) => names.includes(kind));
  const counts = [];
  const ticker = setInterval(() => {
    counts.push(usageOf(pid).descriptors);
    for (const socket of ofKind('slow head', 'slow body')) if (!socket.readableEnded && socket.writable) socket.write('x');
  }, 50).unref();
  t.after(() => clearInterval(ticker));
  const waits = [];
  async function grow(to) {
    while (crowd.length < to) {
      const wave = Array.from({ length: 50 }, () => Object.entries(kinds)).flat();
      crowd.push(...await Promise.all(wave.map(async ([kind, text]) => Object.assign(await connect(project, text), { kind }))));
      const asked = performance.now();
      assert.equal((await project.api('POST', '/memory', { text: `Behind ${crowd.length} others` })).status, 201);
      waits.push(performance.now() - asked);
    }
  }

  await grow(size / 2);
  signals.send('go');
  await grow(size);
  await until(() => /"status":"(completed|failed)"/.test(early.received.match(/^event: run\.updated\n.*/gm)?.at(-1)), 'the early stream to tell of the end');
  const run = await get(project, '/runs/r1');
  assert.equal(run.status, 'completed', JSON.stringify(run));
  assert.equal((await project.api('POST', '/runs/r1/land')).status, 200);
  clearInterval(ticker);

  const answers = ofKind('stream').map(({ received }) => received);
  assert.equal(answers.filter((text) => text.startsWith('HTTP/1.1 200')).length, 31, 'with the early one, an eighth of the limit');
  assert.equal(answers.filter((text) => /^HTTP\/1.1 503[^]*daemon_busy/.test(text)).length, answers.length - 31);
  assert.ok(answers.some((text) => text.includes('at most 32 event streams')));
  assert.match(crowd[0].received, /^HTTP\/1.1 503[^]*too many connections/);
  await comesToRest(pid);
  const peak = Math.max(...counts);
  t.diagnostic(`${crowd.length} connections: ${resting} descriptors before, ${peak} at most; a write behind 250 of them took at most ${Math.max(...waits).toFixed(0)} ms`);
  assert.ok(peak < 200, `${peak} descriptors`);
  assert.doesNotMatch(project.read('.codex-multi-agent/daemon.log'), /too many open files|\berror\b/i);

  for (const socket of [early, ...crowd]) socket.destroy();
  await until(() => usageOf(pid).descriptors < resting + 30, 'the descriptors to be given back');
  const late = await connect(project, head(project, 'GET /api/v1/events'));
  assert.match(await until(() => late.received), /^HTTP\/1.1 200/);
}
