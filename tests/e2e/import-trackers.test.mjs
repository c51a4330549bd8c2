// Importing the tasks of Task Master, Beads and Backlog.md, and giving them scopes.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { completion, coordinate } from './support/coordination.mjs';
import { Project, sharedFixture } from './support/project.mjs';
import { byTask, changedBy, exits, taskOf } from './support/runs.mjs';

const tasksFile = '.taskmaster/tasks/tasks.json';
const task = (id, more = {}) => ({ id, title: `Task ${id}`, status: 'pending', dependencies: [], ...more });
const tagged = (...tasks) => JSON.stringify({ master: { tasks } }, null, 2);
const lines = (...records) => records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');
const link = (type, other) => ({ depends_on_id: other, type });
const imported = (project, ...args) => exits(0, project.agentd(['import', ...args, '--json']));
const writer = { default_agent: 'writer', agents: { writer: { runtime: 'command', program: 'sh', args: ['-c', 'mkdir -p src; cat > src/$AGENTD_TASK.md'] } } };

function refused(project, args, status, pattern) {
  const result = project.agentd(args);
  exits(status, result);
  assert.match(result.stderr, pattern);
}

test('Task Master: tasks wait for a scope, run once assigned, and land when the rest is left out', async (t) => {
  const project = new Project(t, { files: {
    'agentd.yaml': 'verify: [test -f src/2.1.md]\non_approval: deny\n',
    [tasksFile]: JSON.stringify({
      later: { tasks: [task(1), task(2, { dependencies: [1] })] },
      master: { tasks: [
        task('1', { status: 'done', updatedAt: 'today' }),
        task(2, { status: 'in-progress', dependencies: ['1', 3], priority: 'high', subtasks: [task(1, { details: 'Use cents.' }), task(2, { dependencies: [1] })] }),
        task(3), task(4, { status: 'cancelled' }), task(5, { status: 'deferred' }), task(6, { dependencies: [5] }),
      ] },
    }),
  } });
  project.configure(writer);
  const preview = imported(project, '.', '--dry-run');
  assert.deepEqual((await project.api('GET', '/runs')).body.items, []);
  const run = imported(project, '.');
  assert.deepEqual(byTask(run, 'status'), {
    1: 'completed', 2: 'pending', 2.1: 'pending', 2.2: 'pending', 3: 'pending', 4: 'cancelled', 5: 'blocked', 6: 'blocked', 'later-1': 'pending', 'later-2': 'pending',
  });
  assert.deepEqual(byTask(run, 'dependencies'), {
    1: [], 2: ['1', '2.1', '2.2', '3'], 2.1: ['3'], 2.2: ['2.1', '3'], 3: [], 4: [], 5: [], 6: ['5'], 'later-1': [], 'later-2': ['later-1'],
  });
  assert.deepEqual(byTask(preview, 'dependencies'), byTask(run, 'dependencies'));
  assert.deepEqual(run.tasks.filter((one) => one.allowed_paths.length || one.agent || one.attempts || one.ready), []);
  assert.equal(run.status, 'waiting');
  assert.match(run.warnings.join('\n'), /as text in the cards: priority\ndropped fields.*updatedAt \(1\)/);
  assert.match(project.agentd(['why', '2.1']).stdout, /waits for a scope, and for 3 \(pending\).*agentd assign r1\/2\.1 --path/);
  assert.match(project.agentd(['approvals']).stdout, /r1\/A001 +pending +imported tasks wait for a scope/);

  refused(project, ['assign', '3', '--agent', 'writer'], 2, /3 needs the paths/);
  refused(project, ['assign', '3', '--path', '../x'], 2, /\.\.\/x/);
  refused(project, ['assign', '3', '--path', 'src/**', '--agent', 'nobody'], 2, /nobody/);
  refused(project, ['assign', '3', '1', '--path', 'src/**'], 1, /1 is completed/);
  assert.deepEqual(taskOf(project.agentd(['status', '--json']).json, '3').allowed_paths, []);
  exits(0, project.agentd(['assign', '3', '2.1', '--path', 'src/**', '--agent', 'writer']));
  assert.equal(taskOf(exits(3, project.agentd(['wait', '--json'])), '2.1').status, 'completed');
  exits(0, project.agentd(['deny', 'A001']));
  const ended = exits(0, project.agentd(['wait', '--json']));
  assert.deepEqual(changedBy(project, ended), ['src/2.1.md', 'src/3.md']);
  assert.deepEqual([ended.gates.workers_complete.basis, ended.gates.verify_complete.basis], ['reported', 'observed']);
  exits(0, project.agentd(['report']));
  exits(0, project.agentd(['trace']));
  exits(0, project.agentd(['land']));
  assert.match(project.read('src/2.1.md'), /Use cents\./);

  project.write({ [tasksFile]: tagged(task(9)) });
  assert.match(imported(project, '.').warnings.at(-1), /landed, so 1 new task could not be added; pass --new/);
  assert.equal(imported(project, '.', '--new').id, 'r2');
});

test('no door lets a task without a scope start, and leaving all out delivers nothing', async (t) => {
  const { project, main } = coordinate(t, { [tasksFile]: tagged(task(1), task(2)) });
  project.configure(writer);
  const { id } = imported(project, '.taskmaster');
  const inRun = { run_id: id, task_id: '1' };
  await main.refused('claim_task', inRun, /no scope yet/);
  await main.refused('claim_task', { run_id: id }, /no task can be claimed/);
  await main.refused('update_task_status', { ...inRun, status: 'running' }, /no scope yet/);
  await main.refused('record_result', { run_id: id, result: completion('1') }, /no scope yet/);
  await main.refused('create_task', { run_id: id, task: { id: '1' } }, /only they can|no scope yet/);
  for (const [route, body] of [['tasks/1/claim'], ['tasks/1/retry', { agent: 'writer' }], ['approvals/A001/approve']]) {
    assert.equal((await project.api('POST', `/runs/${id}/${route}`, body)).body.code, 'scope_needed', route);
  }
  refused(project, ['edit', '1', '--summary', 'Done'], 1, /no scope yet/);
  assert.equal((await project.api('POST', `/runs/${id}/tasks/1/retry`)).body.ready, false);

  exits(0, project.agentd(['deny', 'A001']));
  assert.equal(exits(1, project.agentd(['wait', '--json'])).gates.final_delivery.status, 'failed');
  const { body } = await project.api('POST', `/runs/${id}/assign`, { tasks: ['1'], allowed_paths: ['a/**'] });
  assert.deepEqual(body.assigned, ['1']);
  await main.ok('claim_task', inRun);
  assert.deepEqual(byTask(project.agentd(['status', '--json']).json, 'allowed_paths'), { 1: ['a/**'], 2: [] });
});

test('importing again adds only new tasks, and says what differs', (t) => {
  const project = new Project(t, { files: { 'agentd.yaml': 'verify: [exit 1]\n', [tasksFile]: tagged(task(1, { status: 'done' }), task(2, { status: 'done' })) } });
  const first = imported(project, '.');
  assert.deepEqual([first.status, first.gates.final_delivery.basis, first.gates.verify_complete.basis], ['completed', 'reported', 'none']);
  project.write({ '../copy.json': Buffer.from(`\ufeff${project.read(tasksFile).replaceAll('\n', '\r\n')}`, 'utf16le') });
  project.write({ '../floats.json': project.read(tasksFile).replaceAll(/"id": \d/g, '$&.0') });
  for (const source of [tasksFile, '../copy.json', '../floats.json']) assert.deepEqual(imported(project, source).warnings, ['already imported as r1; nothing was added']);

  project.write({ [tasksFile]: tagged(task(1, { title: 'Renamed' }), task(3, { dependencies: [1] })) });
  assert.deepEqual(imported(project, '.', '--dry-run').tasks.map(({ id }) => id), ['3']);
  const again = imported(project, '.');
  assert.deepEqual([again.id, again.status, again.settings.verify], ['r1', 'waiting', ['exit 1']]);
  assert.deepEqual(byTask(again, 'title'), { 1: 'Task 1', 2: 'Task 2', 3: 'Task 3' });
  assert.match(again.warnings.join('\n'), /status of 1 \(now pending\)\n.*text of 1\nno longer in the tracker.*: 2\n.*added 1 new task/);
});

test('the subtasks of a shelved task, and a task with a null dependency, are not assigned with the rest', (t) => {
  const subtasks = [task(1), task(2, { status: 'done' })];
  const project = new Project(t, { files: { [tasksFile]: tagged(
    task(1, { status: 'cancelled', subtasks }), task(2, { status: 'deferred', subtasks }), task(3, { subtasks }), task(4, { dependencies: [null] }),
  ) } });
  const run = imported(project, '.');
  assert.deepEqual(['1.1', '2.1', '4'].map((id) => taskOf(run, id).reason),
    ['part of 1, which is cancelled', 'part of 2, which is blocked', 'depends on "null", which is missing']);
  assert.deepEqual(['1.2', '2.2'].map((id) => taskOf(run, id).status), ['completed', 'completed']);
  const assigned = (...args) => exits(0, project.agentd(['assign', ...args, '--path', 'src/**', '--json'])).assigned;
  assert.deepEqual(assigned('--all'), ['3', '3.1']);
  assert.deepEqual(assigned('2.1'), ['2.1']);
  assert.equal(taskOf(project.agentd(['status', '--json']).json, '2.1').status, 'pending');
});

test('Beads: links, hierarchy, and a clear outcome for each kind of damage', async (t) => {
  const bead = (id, more) => ({ id, title: id, status: 'open', ...more });
  const project = new Project(t);
  project.write({ '../export.txt': lines(
    bead('child', { dependencies: [link('parent-child', 'epic'), link('related', 'a')], comments: [{ author: 'x', text: 'Mind \u001b[2J this' }] }),
    bead('epic', { dependencies: [link('blocks', 'first')] }), bead('first', { status: 'hooked', assignee: 'x' }),
    bead('a', { dependencies: [link('blocks', 'b')] }), bead('b', { dependencies: [link('waits-for', 'a'), link('blocks', 'first')] }),
    bead('orphan', { dependencies: [link('blocks', 'nowhere')] }), bead('first'), bead('../up'), bead('odd', { status: 'qa' }),
    bead('gone', { status: 'tombstone' }), { _type: 'memory', key: 'k' }, '', '{"id": "torn', { title: 'Nameless' },
  ) });
  const run = imported(project, '../export.txt');
  const renamed = run.tasks[7].id;
  assert.match(renamed, /^up-[0-9a-f]{8}$/);
  assert.deepEqual(run.tasks.map(({ id, status, dependencies }) => [id, status, ...dependencies].join(' ')), [
    'child pending first', 'epic pending child first', 'first pending', 'a blocked', 'b blocked first', 'orphan blocked',
    'first-duplicate-1 blocked', `${renamed} pending`, 'odd blocked',
  ]);
  for (const warning of [/gone was left out/, /export.txt:13 was left out: invalid JSON/, /export.txt:14 .*no id/, /duplicate id first at export.txt:7/,
    /"\.\.\/up" is not valid/, /orphan depends on "nowhere"/, /cycle of a, b/, /assignee \(1\), memory records \(1\)/]) {
    assert.match(run.warnings.join('\n'), warning);
  }
  assert.match((await project.api('GET', '/runs/r1/tasks/child')).body.card.context, /related: a\ncomment by x: Mind/);
});

test('Backlog.md: folders decide statuses, and ids match in any case', async (t) => {
  const note = (front, body = '') => `\ufeff---\n${front}\n---\n${body}`.replaceAll('\n', '\r\n');
  const project = new Project(t, { commit: false, files: {
    'backlog/config.yml': 'project_name: shop\ndefault_status: Ideas\n',
    'backlog/tasks/task-10 - 页面.md': note('id: TASK-10\ntitle: "页面: one"\nstatus: Ideas\nassignee: @x\ndependencies:\n  - task-002', '<!-- AC:BEGIN -->\n- [ ] #1 It pages\n<!-- AC:END -->\n'),
    'backlog/tasks/task-10.1 - Part.md': note('id: TASK-10.1\ntitle: Part\nstatus: in progress\nparent_task_id: task-10'),
    'backlog/tasks/task-3 - Torn.md': '---\nid: TASK-3\n',
    'backlog/completed/task-2 - Old.md': note('id: TASK-2\ntitle: Old\nstatus: Shipped'),
    'backlog/archive/tasks/task-4 - No.md': note('id: TASK-4\ntitle: No\nstatus: To Do'),
    'backlog/drafts/draft-1 - Maybe.md': note('id: DRAFT-1\ntitle: Maybe\nstatus: Draft'),
  } });
  const run = imported(project, '.');
  assert.equal(run.title, 'Tasks of shop from Backlog.md');
  assert.deepEqual(byTask(run, 'status'), { 'TASK-10': 'pending', 'TASK-10.1': 'pending', 'TASK-2': 'completed', 'DRAFT-1': 'blocked', 'TASK-4': 'cancelled' });
  assert.deepEqual(taskOf(run, 'TASK-10').dependencies, ['TASK-10.1', 'TASK-2']);
  assert.equal((await project.api('GET', '/runs/r1/tasks/TASK-10')).body.card.objective, '页面: one\n\n- [ ] #1 It pages');
  assert.match(run.warnings.join('\n'), /task-3 - Torn.md was left out/);
  assert.equal(imported(project, 'backlog/tasks').id, 'r1');

  project.write({ '.beads/issues.jsonl': lines({ id: 'a', title: 'A' }) });
  refused(project, ['import', '.'], 2, /several trackers.*Beads.*Backlog\.md/);
});

test('a long chain is imported and assigned, and unusable files are refused', async (t) => {
  const project = new Project(t);
  const chain = (length) => tagged(...Array.from({ length }, (_, at) => task(at + 1, { dependencies: at ? [at] : [] })));
  for (const [content, message] of [
    [chain(20_001), /at most 20000 tasks/], ['{"tasks": [\n{"id": 1,', /tasks\.json: invalid JSON.*line 2/], ['{"tasks": []}', /no task that can be imported/],
    [Buffer.from('{"tasks": [{"id": 1, "title": "é"}]}', 'latin1'), /save it as UTF-8/], ['', /tasks\.json: invalid JSON/],
  ]) {
    project.write({ '../tasks.json': content });
    refused(project, ['import', '../tasks.json'], 2, message);
  }
  project.write({ '../tasks.json': chain(2000), '../package.json': '{"name": "other"}' });
  refused(project, ['import', '../package.json'], 2, /Nor is it a tasks\.json/);
  assert.equal((await project.api('POST', '/imports', { path: '../tasks.json' })).body.counts.pending, 2000);
  assert.equal(exits(0, project.agentd(['assign', '--all', '--path', 'src/**', '--json'])).assigned.length, 2000);
  assert.deepEqual((await project.api('GET', '/approvals')).body.items, []);
  assert.deepEqual((await project.api('GET', '/runs/r1/tasks?ready=true')).body.items.map(({ id }) => id), ['1']);
});

const samples = sharedFixture('imports');

test('the samples of the three trackers', { skip: !samples && 'the recorded samples are not beside the checkout' }, (t) => {
  const project = new Project(t);
  for (const [source, count, id, dependencies] of [
    ['taskmaster/tasks.json', 11, '2', ['1', '2.1', '2.2']], ['taskmaster/tasks-legacy.json', 4, '2.2', ['2.1']],
    ['beads/issues.jsonl', 7, 'shop-a3f', ['shop-a3f.2', 'shop-a3f.1']], ['beads/issues-legacy.jsonl', 2, 'shop-2', ['shop-1']],
    ['backlog-md', 8, 'TASK-2', ['TASK-1', 'TASK-2.1']],
  ]) {
    const run = imported(project, path.join(samples, source));
    assert.deepEqual([run.tasks.length, run.status, taskOf(run, id).dependencies], [count, 'waiting', dependencies], source);
  }
});
