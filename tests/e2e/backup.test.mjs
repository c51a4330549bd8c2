// Backups of a daemon that is at work, and restoring them here and in another clone.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { scriptedChat } from './support/chat.mjs';
import { Project } from './support/project.mjs';
import { attemptsOf, byTask, exits, Signals, worker } from './support/runs.mjs';

const refsOf = (project, ...prefixes) => project.git('for-each-ref', '--format=%(refname) %(objectname)', ...prefixes);
const ownRefs = (project) => refsOf(project, 'refs/agentd', 'refs/heads/agentd');
const runIds = (project) => exits(0, project.agentd(['runs', '--json'])).items.map(({ id }) => id);

function backUp(project) {
  return exits(0, project.agentd(['backup', '../backup.zip', '--json'])).path;
}

/** Writes a copy of a backup after `change`, which is Python that edits `files` and `manifest`. */
function altered(file, change) {
  const script = `
import hashlib, json, sqlite3, sys, zipfile
source = zipfile.ZipFile(sys.argv[1])
files = {name: source.read(name) for name in source.namelist()}
manifest = json.loads(files.pop('manifest.json'))
def put(name, data):
    files[name] = data
    manifest['files'][name] = {'bytes': len(data), 'blake2b': hashlib.blake2b(data).hexdigest()}
def sql(text):
    open(sys.argv[2], 'wb').write(files['agentd.db'])
    store = sqlite3.connect(sys.argv[2]); store.executescript(text); store.close()
    put('agentd.db', open(sys.argv[2], 'rb').read())
${change}
with zipfile.ZipFile(sys.argv[2], 'w') as copy:
    for name, data in {**files, 'manifest.json': json.dumps(manifest)}.items(): copy.writestr(name, data)
`;
  exits(0, spawnSync('python3', ['-c', script, file, `${file}.altered`], { encoding: 'utf8' }));
  return `${file}.altered`;
}

test('a backup made during work is restored in a clone elsewhere, where its runs go on and land', async (t) => {
  const project = new Project(t);
  const clone = new Project(t, { name: 'another place', files: {}, commit: false });
  clone.git('pull', '--quiet', project.root, 'main');
  project.write({ 'unpushed.txt': 'only here\n' });
  project.commit('Not pushed');
  const signals = new Signals(project);
  const done = exits(0, project.run({ task: 'Done', verify: ['test -f a/new.txt'], tasks: [worker('a', 'mkdir a; echo a > a/new.txt; echo a line of log')] }));
  exits(1, project.run({ task: 'Failed', max_attempts: 1, tasks: [worker('b', 'mkdir -p b; echo $AGENTD_ATTEMPT >> b/tries; test $AGENTD_ATTEMPT = 2')] }));
  const slow = `if [ $AGENTD_ATTEMPT = 1 ]; then ${signals.sending('up')}; ${signals.awaiting('never')}; fi; mkdir -p c; echo c > c/new.txt`;
  exits(0, project.run({ task: 'Going', max_attempts: 1, tasks: [worker('c', slow)] }, '--detach'));
  exits(0, project.run({ task: 'Claimed', agent: 'none', tasks: [{ id: 'd', allowed_paths: ['d/**'] }] }, '--detach'));
  assert.equal((await project.api('POST', '/runs/r4/tasks/d/claim')).status, 200);
  const schedule = await project.api('POST', '/schedules', { name: 'nightly', every: '1h', run_file: JSON.stringify({ task: 'Nightly', tasks: [worker('n')] }) });
  assert.equal(schedule.status, 201, JSON.stringify(schedule.body));
  await signals.received('up');
  const file = backUp(project);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  altered(file, `assert not any(b'${project.daemon.token}' in data for data in files.values())`);
  const busy = project.agentd(['restore', file, '--replace']);
  exits(1, busy);
  assert.match(busy.stderr, /work is under way in r3, r4/);
  const refs = ownRefs(project);
  exits(0, project.agentd(['stop']));
  for (const folder of [project.root, project.home]) fs.renameSync(folder, `${folder}-gone`);

  const head = clone.git('rev-parse', 'HEAD');
  const summary = exits(0, clone.agentd(['restore', file, '--json']));
  assert.deepEqual([summary.runs, summary.paused_runs, summary.paused_schedules, summary.replaced], [4, ['r4', 'r3'], ['nightly'], []]);
  assert.deepEqual([ownRefs(clone), clone.git('rev-parse', 'HEAD'), clone.git('status', '--porcelain')], [refs, head, '']);
  clone.git('fsck', '--strict');
  assert.deepEqual(exits(0, clone.agentd(['status', 'r1', '--json'])), done);
  assert.match(clone.agentd(['logs', 'r1/a']).stdout, /a line of log/);
  exits(0, clone.agentd(['trace', 'r1']));
  assert.equal((await clone.api('GET', '/schedules/nightly')).body.enabled, false);
  assert.deepEqual(byTask(exits(3, clone.agentd(['wait', 'r4', '--json'])), 'status'), { d: 'pending' });
  const held = exits(3, clone.agentd(['wait', 'r3', '--json']));
  assert.deepEqual((await attemptsOf(clone, held, 'c')).map(({ status }) => status), ['interrupted']);

  exits(0, clone.agentd(['resume', 'r3']));
  exits(0, clone.agentd(['wait', 'r3']));
  exits(0, clone.agentd(['retry', 'r2/b']));
  exits(0, clone.agentd(['wait', 'r2']));
  assert.equal(clone.git('show', 'agentd/r2:b/tries'), '1\n2');
  exits(0, clone.agentd(['land', 'r1']));
  assert.equal(clone.read('a/new.txt'), 'a\n');
  assert.deepEqual([project.root, project.home].filter(fs.existsSync), [], 'nothing goes back to the old paths');

  const [, advice] = clone.agentd(['restore', file, '--replace']).stdout.match(/^Paused: nightly\. Go on with `?agentd (.*) NAME/m);
  exits(0, clone.agentd([...advice.split(' '), 'nightly']));
  assert.equal((await clone.api('GET', '/schedules/nightly')).body.enabled, true);
});

test('conversations, attachments, artefacts and a checkout run come back, with all that was acknowledged before the backup', async (t) => {
  const { project, replies, agentd } = await scriptedChat(t);
  const chat = (await project.api('POST', '/conversations', {})).body;
  replies.push(() => (fs.writeFileSync(path.join(chat.workspace, 'note.txt'), 'kept'), { text: 'Written' }));
  await project.api('POST', `/conversations/${chat.id}/messages`, { text: 'Write' });
  await project.api('GET', `/runs/${chat.id}/wait?timeout=2m`);
  project.write({ '../数据 1.csv': 'a,b\n' });
  exits(0, project.run({ task: 'Site', workspace: 'folder', tasks: [worker('site')] }, '--attach', '../数据 1.csv'));
  exits(3, project.run({ task: 'Shared', workspace: 'checkout', tasks: [worker('here')] }));
  exits(0, project.run({ task: 'Growing', agent: 'none', tasks: [{ id: 't0', allowed_paths: ['t'] }] }, '--detach'));
  let added = 1;
  const add = async () => assert.equal((await project.api('POST', '/runs/r4/tasks', { id: `t${added++}`, allowed_paths: ['t'] })).status, 201);
  await add();
  let backup;
  void agentd(['backup', '../backup.zip', '--json']).then((result) => (backup = result));
  while (!backup) await add();
  const file = exits(0, backup).path;

  const other = new Project(t);
  exits(0, other.agentd(['restore', file]));
  const grown = exits(3, other.agentd(['wait', 'r4', '--json']));
  assert.ok(grown.tasks.length >= 2 && grown.tasks.length <= added);
  assert.deepEqual(grown.tasks.map(({ id }) => id), Array.from({ length: grown.counts.total }, (_, at) => `t${at}`));
  assert.match(other.agentd(['logs', chat.id]).stdout, /Written/);
  const { workspace } = (await other.api('GET', `/conversations/${chat.id}`)).body;
  assert.equal((await other.api('POST', `/conversations/${chat.id}/restore`, { snapshot: 's1' })).status, 200);
  assert.deepEqual([workspace.startsWith(other.home), fs.readFileSync(path.join(workspace, 'note.txt'), 'utf8')], [true, 'kept']);
  exits(0, other.agentd(['artefacts', 'r2', '--save', '../saved']));
  assert.equal(other.read('../saved/site/new.txt'), 'site\n');
  const attachment = other.path('.codex-multi-agent/runs/r2/attachments/数据 1.csv');
  assert.deepEqual([other.read(attachment), fs.statSync(attachment).mode & 0o777], ['a,b\n', 0o400]);
  for (const id of ['r2', 'r3']) exits(0, other.agentd(['trace', id, '--export', `../${id}`]));
  other.write({ 'here/new.txt': 'here\n', 'stray.txt': 'nobody owns this\n' });
  assert.deepEqual(exits(1, other.agentd(['audit', 'r3', '--json'])).violations.map((violation) => violation.path), ['stray.txt']);
});

test('restoring over a store needs --replace, and keeps what it replaces', (t) => {
  const project = new Project(t);
  const run = exits(0, project.run({ task: 'First', tasks: [worker('a', 'mkdir -p a; echo $AGENTD_ATTEMPT > a/new.txt')] }));
  project.git('branch', 'agentd/mine');
  const file = backUp(project);
  exits(0, project.agentd(['retry', 'r1/a']));
  const later = exits(0, project.agentd(['wait', 'r1', '--json'])).tip;
  exits(0, project.run({ task: 'Second', tasks: [worker('b')] }));
  project.git('branch', '--force', 'agentd/mine', project.commit('More'));
  const token = project.agentd(['token']).stdout;
  const mine = refsOf(project, 'refs/heads/main', 'refs/heads/agentd/mine', 'refs/heads/agentd/r2');

  assert.equal(exits(1, project.agentd(['restore', file, '--json'])).error.code, 'store_not_empty');
  exits(0, project.agentd(['restore', file, '--dry-run']));
  project.git('switch', '--quiet', 'agentd/r1');
  assert.equal(exits(1, project.agentd(['restore', file, '--replace', '--json'])).error.code, 'branch_checked_out');
  project.git('switch', '--quiet', 'main');
  assert.deepEqual(runIds(project), ['r2', 'r1']);

  const { replaced: [refs, state], warnings } = exits(0, project.agentd(['restore', file, '--replace', '--json']));
  assert.ok(fs.existsSync(project.path('.codex-multi-agent/daemon.json')), 'the daemon is back');
  assert.deepEqual([runIds(project), project.agentd(['token']).stdout], [['r1'], token]);
  assert.deepEqual([project.git('rev-parse', 'agentd/r1'), project.git('rev-parse', `${refs}heads/agentd/r1`)], [run.tip, later]);
  assert.doesNotMatch(ownRefs(project), /r1\/attempts\/a\/2/);
  assert.deepEqual([fs.readdirSync(path.join(state, 'runs')), fs.existsSync(path.join(state, 'agentd.db'))], [['r1', 'r2'], true]);
  assert.equal(refsOf(project, 'refs/heads/main', 'refs/heads/agentd/mine', 'refs/heads/agentd/r2'), mine);
  assert.match(warnings.join(), /agentd\/mine/);
  assert.equal(exits(0, project.run({ task: 'Third', tasks: [worker('c')] })).id, 'r3');

  exits(0, project.agentd(['stop']));
  project.write({ '.codex-multi-agent/agentd.db': 'no longer a store'.repeat(100) });
  exits(0, project.agentd(['restore', file, '--replace']));
  assert.deepEqual(runIds(project), ['r1']);
});

test('a damaged, altered or newer backup changes nothing, and an older store is migrated', async (t) => {
  const project = new Project(t);
  assert.equal(exits(2, project.agentd(['backup', '../backup.zip', '--json'])).error.code, 'no_store');
  exits(0, project.run({ task: 'First', tasks: [worker('a')] }));
  for (const target of ['README.md', '.', '.codex-multi-agent/backup.zip', '../absent/backup.zip']) exits(2, project.agentd(['backup', target]));
  assert.equal(project.read('README.md'), 'scratch\n');
  backUp(project);
  const file = backUp(project);
  assert.deepEqual(fs.readdirSync(project.base).filter((name) => name.startsWith('tmp-')), []);

  const other = new Project(t, { files: { 'other.txt': 'other\n' } });
  const bytes = fs.readFileSync(file);
  const flipped = Buffer.from(bytes);
  flipped[200] ^= 0xff;
  for (const [change, message] of [
    [bytes.subarray(0, -100), /cut short/], [flipped, /damaged/],
    ["files['runs/r1/git/HEAD'] = b'other'", /HEAD differs/], ["del files['runs/r1/git/HEAD']", /HEAD is missing/], ["files['runs/more'] = b''", /does not list/],
    ["put('runs/../../../escaped', b'x')", /outside the folders/], ["put('token', b'x')", /outside the folders/], ["manifest['folders'].append('/runs')", /outside the folders/],
    ["manifest['refs']['refs/heads/main'] = manifest['refs']['refs/agentd/r1/base']", /not one of agentd's refs/],
    ["manifest['refs']['refs/agentd/r1/base'] = '1' * 40", /commits are missing/], ["put('agentd.db', b'x' * 4096)", /damaged/],
    ["manifest['version'] = 2", /newer agentd/], ["sql('PRAGMA user_version = 999')", /newer agentd/],
  ]) {
    if (Buffer.isBuffer(change)) fs.writeFileSync(`${file}.altered`, change);
    const result = other.agentd(['restore', Buffer.isBuffer(change) ? `${file}.altered` : altered(file, change)]);
    exits(2, result);
    assert.match(result.stderr, message);
    assert.deepEqual([ownRefs(other), other.git('status', '--porcelain'), fs.existsSync(other.path('.codex-multi-agent/agentd.db'))], ['', '', false]);
  }
  const tablesOfVersion4 = 'runs tasks attempts findings authorship audits approvals notes events settings replies steering messages studios schedules firings turns';
  exits(0, other.agentd(['restore', altered(file, `
open(sys.argv[2], 'wb').write(files['agentd.db'])
store = sqlite3.connect(sys.argv[2])
later = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'") if name not in '${tablesOfVersion4}'.split()]
store.close()
sql(''.join(f'DROP TABLE {name};' for name in later) + 'PRAGMA user_version = 4')`)]));
  assert.deepEqual(runIds(other), ['r1']);
  assert.equal((await other.api('GET', '/evals')).status, 200);
});
