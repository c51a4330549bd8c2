// Runs to record, and ways to replay them and to alter their bundles.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { builtinPlaying } from './asking.mjs';
import { calling, chatProject, replies } from './builtin.mjs';
import { rendezvous } from './mock-model.mjs';
import { byTask, done, report } from './real-agents.mjs';
import { exits, reporting, worker } from './runs.mjs';

/** Runs the binary without blocking a scripted model. */
export async function agentd(project, ...args) {
  const result = await project.start(args).done;
  return { ...result, json: args.includes('--json') && result.stdout ? JSON.parse(result.stdout) : undefined };
}

/** Replays a run or a bundle, and gives the new run, which must be identical. */
export async function replayed(project, what) {
  const run = exits(0, await agentd(project, 'replay', what, '--json'));
  assert.deepEqual([run.replay.status, run.replay.divergence], ['identical', null]);
  return run;
}

/** The same for one that must diverge. Gives the divergence, with what was printed. */
export async function diverged(project, what) {
  const result = await agentd(project, 'replay', what, '--json');
  const run = exits(1, result);
  assert.equal(run.replay.status, 'diverged');
  assert.notEqual(run.status, 'running');
  return { ...run.replay.divergence, printed: result.stderr };
}

/** Takes away every provider, model, search service and key. The agents keep their instructions. */
export function switchOff(project, provider) {
  project.configure({ agents: JSON.parse(project.read(path.join(project.home, '.config/agentd/config.yaml'))).agents });
  for (const name of Object.keys(provider.env)) delete project.env[name];
  project.agentd(['stop']);
  project.daemon = undefined;
}

export async function exported(project, run) {
  const folder = fs.mkdtempSync(path.join(project.base, 'bundle-'));
  const reply = await project.api('POST', `/runs/${run}/trace/export`, { folder });
  assert.ok(reply.status < 300, JSON.stringify(reply.body));
  return folder;
}

/** A copy of a bundle with text replaced in some files. With `reseal`, its digests fit again. */
export function altered(bundle, files, before, after, { reseal = true } = {}) {
  const copy = fs.mkdtempSync(`${bundle}-`);
  fs.cpSync(bundle, copy, { recursive: true });
  const manifest = JSON.parse(fs.readFileSync(path.join(copy, 'manifest.json'), 'utf8'));
  for (const file of files) {
    const text = fs.readFileSync(path.join(copy, file), 'utf8');
    const bytes = Buffer.from(text.replaceAll(before, after));
    assert.notEqual(bytes.toString(), text, `${file} has no ${before}`);
    fs.writeFileSync(path.join(copy, file), bytes);
    if (reseal) manifest.files[file] = { bytes: bytes.length, blake2b: createHash('blake2b512').update(bytes).digest('hex') };
  }
  fs.writeFileSync(path.join(copy, 'manifest.json'), JSON.stringify(manifest));
  return copy;
}

const shell = (command) => ({ calls: [{ name: 'exec', arguments: { command } }] });

/**
 * Two built-in Workers and two commands at the same time. `flaky` fails its check once, with noisy output, and the
 * Reviewer sends `api` back. `check` is one more of the run's checks.
 */
export async function codingRun(t, { check = () => 'true' } = {}) {
  const together = rendezvous(2);
  const finding = { severity: 'P1', title: 'It says one', file: 'api/a.txt' };
  const script = byTask({
    api: (prompt) => (prompt.includes('Fix finding')
      ? [{ write: 'api/a.txt', content: 'two\n' }, report('Mended a.txt'), done]
      : [together({ write: 'api/a.txt', content: 'one\n' }), shell('cp api/a.txt api/copy.txt; date +%N; pwd'), report('Wrote a.txt'), done]),
    web: [together({ write: 'web/w.txt', content: 'web\n' }), { mcp: 'read_file', args: { path: 'README.md' } }, report('Wrote w.txt'), { text: 'The page is written.' }],
    review: (prompt) => (prompt.includes('## Open findings')
      ? [report('Fine now', { resolved_findings: ['F1'] }), done]
      : [{ mcp: 'record_finding', args: { finding } }, report('One point'), done]),
  });
  const setting = await builtinPlaying(t, script, { agent: { instructions: 'Keep files short.' } });
  const builtin = (id) => ({ id, objective: `Write the ${id} part`, allowed_paths: [`${id}/**`] });
  const result = await setting.runWith({
    task: 'Four parts',
    verify: ['test -e api/copy.txt', check(setting.project)],
    tasks: [
      builtin('api'),
      builtin('web'),
      worker('noise', `mkdir noise; date +%N > noise/now; ${reporting({ status: 'completed', summary: 'Noted the time' })}`),
      worker('flaky', 'mkdir -p flaky; echo $AGENTD_ATTEMPT > flaky/n', { verify: ['date +%N; grep 2 flaky/n'] }),
      { id: 'review', role: 'Reviewer', objective: 'Review it', dependencies: ['api', 'web', 'noise', 'flaky'] },
    ],
  });
  exits(0, result);
  assert.deepEqual(result.run.tasks.map(({ attempts }) => attempts), [2, 1, 1, 2, 2]);
  return { ...setting, run: result.run };
}

/** Three turns, with a retried call, a file put in by hand, a command, and something to remember. */
export async function conversation(t) {
  const script = replies(
    { fault: 'overloaded', headers: { 'retry-after': '0' } },
    calling('write_file', { path: 'notes.txt', content: 'tea\n' }),
    { text: 'Noted.' },
    calling('read_file', { path: 'given/list.txt' }),
    shell('cat notes.txt given/list.txt > all.txt; date +%N'),
    { text: 'Joined.' },
    calling('remember', { text: 'The user drinks tea' }),
    { text: 'I will.' },
  );
  const setting = await chatProject(t, { script });
  const { run } = await setting.say('Note tea.');
  setting.project.write({ [path.join(await setting.workspace(), 'given/list.txt')]: 'coffee\n' });
  await setting.say('Join the lists.');
  const last = await setting.say('Remember that.');
  assert.deepEqual([last.reply, last.messages.find(({ role }) => role === 'tool').error], ['I will.', '']);
  return { ...setting, run };
}

/** What a conversation said, and the file that it made. */
export async function outcomeOfChat(project, run) {
  const { items } = (await project.api('GET', `/conversations/${run}/messages?limit=1000`)).body;
  const { workspace } = (await project.api('GET', `/conversations/${run}`)).body;
  return { said: items.map(({ role, text }) => [role, text]), file: project.read(path.join(workspace, 'all.txt')) };
}
