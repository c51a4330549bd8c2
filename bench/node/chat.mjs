// Measures conversations that stream from a scripted provider. Its argument is how many run at once.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Project, until } from '../../tests/e2e/support/project.mjs';
import { startProvider } from '../../tests/e2e/support/provider.mjs';
import { daemonPid } from '../../tests/e2e/support/supervision.mjs';
import { row } from './row.mjs';

const many = Number(process.argv[2]);
const tokens = 500;
const tokenInterval = 20;
const shares = { median: 0.5, p99: 0.99 };

const cleanUps = [];
const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };

/** No reply starts before all of a round's have been asked for, and none ends before all have been written. */
let round;

async function* stampedTokens() {
  const { size } = round;
  const place = round.started++;
  await until(() => round.started === size, 'every conversation to reach the provider');
  await sleep((place / size) * tokenInterval);
  for (let sent = 0; sent < tokens; sent++) {
    await sleep(tokenInterval);
    yield `${performance.now().toFixed(3)} `;
  }
  round.written++;
  await until(() => round.written === size, 'every reply to be written');
}

/** Resolves once the head of the response has come. */
async function openStream(url, options, body) {
  const [response] = await once(http.request(url, { agent: false, ...options }).end(body), 'response');
  assert.equal(response.statusCode, 200);
  return response;
}

/** How old each token was when it was read. `textIn` gives an event's new text, or null at the end. */
async function agesIn(response, textIn) {
  const ages = [];
  const lines = createInterface({ input: response }).on('line', (line) => {
    const now = performance.now();
    const text = line.startsWith('data: ') ? textIn(line.slice('data: '.length)) : '';
    if (text === null) lines.close();
    else ages.push(...text.split(' ').filter(Boolean).map((stamp) => now - stamp));
  });
  await once(lines, 'close');
  response.destroy();
  assert.equal(ages.length, tokens, 'every token must arrive, once');
  return ages;
}

async function direct(provider) {
  const body = JSON.stringify({ model: 'scripted', stream: true, messages: [{ role: 'user', content: 'Go' }] });
  const response = await openStream(`${provider.url}/chat/completions`, { method: 'POST' }, body);
  return agesIn(response, (data) => (data === '[DONE]' ? null : (JSON.parse(data).choices[0]?.delta.content ?? '')));
}

async function throughAgentd(project) {
  const { id } = (await project.api('POST', '/conversations', {})).body;
  const { url, token } = project.daemon;
  const response = await openStream(`${url}/api/v1/conversations/${id}/events`, { headers: { authorization: `Bearer ${token}` } });
  let received = 0;
  const ages = agesIn(response, (line) => {
    const { type, data } = JSON.parse(line);
    if (type === 'attempt.ended') return null;
    // The last tokens may come only with the whole message.
    const text = type === 'draft' ? data.text : type === 'message.added' && data.role === 'assistant' ? data.text.slice(received) : '';
    received += text.length;
    return text;
  });
  assert.equal((await project.api('POST', `/conversations/${id}/messages`, { text: 'Go' })).status, 202);
  return ages;
}

async function percentiles(size, converse) {
  round = { size, started: 0, written: 0 };
  const ages = (await Promise.all(Array.from({ length: size }, converse))).flat().sort((left, right) => left - right);
  return Object.fromEntries(Object.entries(shares).map(([name, share]) => [name, ages[Math.ceil(share * ages.length) - 1]]));
}

function peakMegabytes(project) {
  return (fs.readFileSync(`/proc/${daemonPid(project)}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1] * 1024) / 1e6;
}

/** Unlike a token's time, this depends little on the machine's other load. The kernel counts in hundredths of a second. */
function processorMilliseconds(project) {
  const [user, system] = fs.readFileSync(`/proc/${daemonPid(project)}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

try {
  const provider = await startProvider(scope, { script: () => ({ text: stampedTokens() }) });
  const project = new Project(scope);
  // Extracting memories would ask the provider too.
  project.configure({ providers: { mock: provider.settings }, agents: { builtin: { remember_every: 0 } } });
  project.connect();
  for (const size of [1, many]) {
    const without = await percentiles(size, () => direct(provider));
    const before = processorMilliseconds(project);
    const through = await percentiles(size, () => throughAgentd(project));
    const work = size === 1 ? 'One conversation' : `${size} conversations`;
    for (const name of Object.keys(shares)) row(`${work}: a token's way, ${name}`, through[name], 'ms', { 'without agentd': without[name] });
    row(`${work}: the daemon's processor time for a token`, (processorMilliseconds(project) - before) / size / tokens, 'ms');
    row(`${work}: the daemon's peak memory`, peakMegabytes(project), 'MB');
  }
} finally {
  for (const cleanUp of cleanUps.reverse()) cleanUp();
}
