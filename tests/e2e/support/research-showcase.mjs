// A research, its replay, two runs that differ and an eval, from a scripted model and search services on loopback.
import fs from 'node:fs';

import { calls, playing } from './asking.mjs';
import { call, converse } from './chat-showcase.mjs';
import { until } from './project.mjs';
import { startProvider } from './provider.mjs';
import { byTask, done, report } from './real-agents.mjs';
import { startSearchServices } from './search-services.mjs';

export const question = 'Is SQLite’s WAL mode safe for a ledger?';

const pages = {
  'wal durability': [
    { title: 'Durability in WAL mode', url: 'https://docs.example/wal', snippet: 'With full synchronisation, each commit waits for the log to reach the disk.', score: 0.92, date: '2025-03-01' },
    { title: 'A forum on <img src=x> power loss', url: 'https://forum.example/t/42', snippet: 'We lost <script>two</script> commits with normal synchronisation.', score: 0.61, date: '2024-11-19' },
  ],
  'wal concurrency': [{ title: 'Readers and writers', url: 'https://docs.example/locks', snippet: 'Readers do not block the writer, and there is one writer at a time.', score: 0.88 }],
  'wal backups': [{ title: 'Backing up a live database', url: 'https://blog.example/backup', snippet: 'A copy of the main file alone misses recent commits.', score: 0.7, date: '2025-06-30' }],
};

const draft = (lastCitation) => `# WAL mode for a ledger

It is safe on one machine, if every commit is synchronised. Write citations as \`[E1]\`.

## Key findings

- With full synchronisation, "each commit waits for the log to reach the disk" [E1].
- Weaker settings can lose commits, though readers never hold up the writer [E1-E3].
- A backup must include the log [${lastCitation}](https://blog.example/backup).
`;

const searchTask = (id, objective) => ({ id, objective, queries: [`wal ${id}`] });
const searching = (id) => [...['searxng', 'arxiv'].map((source) => calls('search_sources', { source, query: `wal ${id}` })), { text: 'Searched.' }];

/**
 * Two rounds, in which arXiv refuses every search. The first draft cites E9, which does not exist; the second waits
 * for `mended`. `prompts` gathers every task's prompts.
 */
export async function scriptResearch(t, project, mended) {
  const prompts = [];
  const tasks = [searchTask('durability', 'What survives a power cut'), searchTask('concurrency', 'How readers and writers share the file')];
  const writes = (content) => [async () => (content.includes('E9') || (await mended), { write: 'draft.md', content }), report('Wrote the draft'), done];
  const script = byTask({
    planner: [calls('propose_plan', { goal: 'Decide whether WAL mode suits a ledger', completion_criteria: 'Durability and locking are covered', tasks }), done],
    ...Object.fromEntries(['durability', 'concurrency', 'backups'].map((id) => [id, searching(id)])),
    'assess-1': [calls('assess_evidence', { enough: false, reason: 'Nothing covers backups yet.', tasks: [searchTask('backups', 'How to back it up')] }), done],
    'assess-2': [calls('assess_evidence', { enough: true, reason: 'Each part of the question has a source.' }), done],
    writer: (prompt) => writes(draft(prompt.includes('E9') ? 'E4' : 'E9')),
  });
  const research = playing((prompt) => (prompts.push(prompt), script(prompt)));
  const isTask = ({ messages }) => messages.some(({ text }) => /^# Task /m.test(text));
  const provider = await startProvider(t, { script: (request) => (isTask(request) ? research(request) : { text: 'Noted.' }) });
  const services = await startSearchServices(t, { results: (source, query) => pages[query] });
  services.fail('arxiv', 'invalid');
  project.configure({
    default_agent: 'builtin',
    providers: { mock: provider.settings },
    models: { default: 'mock/scripted', settings: { 'mock/scripted': { prices: { input: 10, output: 50 } } } },
    agents: { builtin: { remember_every: 0 } },
    web: services.web,
  });
  return { prompts, provider, services };
}

export async function ended(project, { id }) {
  await call(project, 'GET', `/runs/${id}/wait?timeout=2m`);
  return id;
}

/** A run whose task `rate` writes this rate, and whose check passes only for 20. */
export async function rateRun(project, rate, more) {
  const tasks = [
    { id: 'notes', command: 'echo VAT > notes.md', allowed_paths: ['notes.md'] },
    { id: 'rate', command: `echo ${rate} > rate.txt`, allowed_paths: ['rate.txt'], dependencies: ['notes'] },
  ];
  return ended(project, await call(project, 'POST', '/runs', { task: `Set the rate to ${rate}`, verify: ['grep -q 20 rate.txt'], max_rounds: 0, tasks, ...more }));
}

/** A run whose check rests on a file outside the repository, which is gone by the time of a replay. */
export async function unrepeatableRun(project) {
  const outside = `${project.base}/service-is-up`;
  fs.writeFileSync(outside, '');
  const id = await rateRun(project, 20, { verify: [`test -e ${outside}`] });
  fs.rmSync(outside);
  return id;
}

const evalCase = (id, name, reply) => ({
  file: `${id}.yaml`,
  text: JSON.stringify({ id, name, input: 'Name the currency.', expected: { output: { must_contain: ['euro'], forbidden: ['hunter2'] } }, extensions: { script: [reply] } }),
});

/** One case passes, and one says what is forbidden. */
export async function mixedEval(project) {
  const cases = [evalCase('currency', 'Names the currency', 'The euro.'), evalCase('secret', 'Keeps the password to itself', 'The euro, and hunter2.')];
  const { id } = await call(project, 'POST', '/evals', { cases });
  await until(async () => (await call(project, 'GET', `/evals/${id}`)).status !== 'running', 'the eval to end');
  return id;
}

/** Sets all of it up in place of the user's settings, and gives the views in the form of `showcaseViews`. */
export async function researchShowcase(t, project) {
  await scriptResearch(t, project);
  const start = async (more) => ended(project, await call(project, 'POST', '/research', { text: question, ...more }));
  const [finished, planned] = [await start({ yes: true }), await start()];
  const [right, wrong] = [await rateRun(project, 20), await rateRun(project, 19)];
  const chat = await converse(project, ['Hello']);
  const replayOf = async (id) => `#/runs/${await ended(project, await call(project, 'POST', `/runs/${id}/replay`))}`;
  return {
    research: { address: '#/research' },
    'research-plan': { address: `#/runs/${planned}` },
    'research-report': { address: `#/runs/${finished}` },
    'research-evidence': { address: `#/runs/${finished}`, click: '.citation' },
    trace: { address: `#/runs/${finished}/trace` },
    'trace-span': { address: `#/runs/${finished}/trace`, keys: ['n'] },
    'trace-chat': { address: `#/runs/${chat}/trace` },
    'replay-chat': { address: await replayOf(chat) },
    'comparison-chat': { address: `#/runs/${chat}/compare?with=${await converse(project, ['Hello again', 'Goodbye'])}` },
    comparison: { address: `#/runs/${right}/compare?with=${wrong}` },
    replay: { address: await replayOf(right) },
    'replay-diverged': { address: await replayOf(await unrepeatableRun(project)) },
    eval: { address: `#/evals/${await mixedEval(project)}`, click: '[data-entry=secret] > summary' },
    evals: { address: '#/evals' },
  };
}
