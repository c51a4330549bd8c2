// Measures the export of a long trace. One task really runs; its events, records and files are then copied until the run
// has as many events as the argument asks for.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { calling, chatProject } from '../../tests/e2e/support/builtin.mjs';
import { exits, worker } from '../../tests/e2e/support/runs.mjs';
import { card, daemonPid } from '../../tests/e2e/support/supervision.mjs';
import { row } from './row.mjs';

const wanted = Number(process.argv[2]);
const repeats = 5;
const rounds = 40;

const cleanUps = [];
const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };

const source = Array.from({ length: 20 }, (_, line) => `export const item${line} = "value ${line}";\n`).join('');
const work = [
  calling('read_file', { path: 'first/items.js' }),
  calling('search', { pattern: 'item1\\b' }),
  calling('exec', { command: 'wc -l first/items.js' }),
  calling('write_file', { path: 'first/notes.md', content: 'The items are numbered from zero.\n'.repeat(4) }),
  calling('read_file', { path: 'first/missing.js' }),
];

function script({ index }) {
  if (index < rounds) return { text: 'I will look at the next part before I change anything.', ...work[index % work.length] };
  return index === rounds ? calling('record_result', { result: { status: 'completed', summary: 'Wrote the notes' } }) : { text: 'Done.' };
}

const mixes = {
  'built-in agents': card('first', 'builtin', { verify: ['true'] }),
  commands: worker('first', undefined, { verify: ['true'] }),
};

function multiply(project) {
  const sql = (text) => execFileSync('sqlite3', ['-bail', project.path('.codex-multi-agent/agentd.db')], { input: text, encoding: 'utf8' });
  const each = Number(sql("SELECT count(*) FROM events WHERE record ->> 'task' = 'first';"));
  const copies = Math.ceil(wanted / each) - 1;
  sql(`BEGIN;
    CREATE TEMP TABLE copies AS SELECT value AS n, 'task-' || value AS id FROM generate_series(1, ${copies});
    CREATE TEMP TABLE model AS SELECT * FROM events WHERE record ->> 'task' = 'first';
    INSERT INTO events SELECT n * 1000 + seq, run, type, json_set(record, '$.seq', n * 1000 + seq, '$.task', id) FROM copies CROSS JOIN model;
    INSERT INTO messages SELECT n * 1000 + m.id, run, n, json_set(record, '$.id', n * 1000 + m.id, '$.task_id', c.id) FROM copies c CROSS JOIN messages m;
    INSERT INTO attempts SELECT run, id, number, json_set(record, '$.task_id', id) FROM copies, attempts;
    INSERT INTO tasks SELECT run, n, c.id, role, status, ready, json_set(record, '$.id', c.id), json_set(card, '$.id', c.id) FROM copies c, tasks;
    UPDATE runs SET record = json_set(record, '$.counts.total', ${copies + 1}, '$.counts.completed', ${copies + 1});
    COMMIT;`);
  const attempts = project.path('.codex-multi-agent/runs/r1/attempts');
  for (let copy = 1; copy <= copies; copy++) fs.cpSync(path.join(attempts, 'first'), path.join(attempts, `task-${copy}`), { recursive: true });
  return { tasks: copies + 1, events: Number(sql('SELECT count(*) FROM events WHERE run = 1;')) };
}

/** In a new daemon each time, so that its peak is that of one export. */
function measure(project, folder, events) {
  project.connect();
  const started = performance.now();
  const { bytes } = exits(0, project.agentd(['trace', 'r1', '--export', folder, '--json']));
  const seconds = (performance.now() - started) / 1000;
  const proc = (name) => fs.readFileSync(`/proc/${daemonPid(project)}/${name}`, 'utf8');
  const peak = (proc('status').match(/VmHWM:\s+(\d+)/)[1] * 1024) / 1e6;
  const [user, system] = proc('stat').split(') ')[1].split(' ').slice(11, 13);
  project.agentd(['stop']);
  assert.equal(Number.parseInt(execFileSync('wc', ['-l', path.join(folder, 'events.jsonl')], { encoding: 'utf8' })), events);
  fs.rmSync(folder, { recursive: true });
  return { seconds, peak, bytes, processor: (Number(user) + Number(system)) / 100 };
}

try {
  for (const [name, task] of Object.entries(mixes)) {
    const { project, runWith } = await chatProject(scope, { script, agent: { max_steps: 2 * rounds }, files: { 'first/items.js': source } });
    for (const service of ['GITHUB', 'NPM', 'SLACK', 'SENTRY']) project.env[`${service}_TOKEN`] = `${service}-${crypto.randomUUID()}`;
    exits(0, await runWith({ task: 'A long run', verify: ['true'], tasks: [task] }));
    project.agentd(['stop']);
    const { tasks, events } = multiply(project);
    const results = Array.from({ length: repeats }, () => measure(project, path.join(project.base, 'bundle'), events));
    const sorted = (field) => results.map((result) => result[field]).sort((left, right) => left - right);
    const median = (field) => sorted(field)[Math.floor(repeats / 2)];
    const size = `${events.toLocaleString('en')} events of ${tasks.toLocaleString('en')} ${name} (${(median('bytes') / 1e6).toFixed(0)} MB)`;
    row(`Export ${size}`, median('seconds'), 's', { "the daemon's processor time": median('processor') });
    row("The daemon's peak memory in that export", sorted('peak').at(-1), 'MB');
  }
} finally {
  for (const cleanUp of cleanUps.reverse()) cleanUp();
}
