// The owner steps into a run: retrying, editing a result, sending a note, pausing.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { binary } from './support/project.mjs';
import { byTask, changedBy, exits, isAlive, reporting, taskOf, worker } from './support/runs.mjs';
import { card, codex, get, historyOf, keepingPrompt, reaches, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);

test('a retry takes a note or another agent, reruns descendants and keeps earlier attempts', async (t) => {
  const script = `${working}; ${codex.ends()}`;
  const { project, lines, promptOf } = supervise(t, () => ({ agents: { first: { script }, second: { script } } }));
  exits(0, project.run({ task: 'Retry', max_parallel: 1, tasks: [card('api', 'first'), card('web', 'first', { dependencies: ['api'] }), card('docs', 'first')] }));
  const [firstCommit] = await historyOf(project, 'api', 'commit');

  const unknown = project.agentd(['retry', 'api', '--agent', 'secnod']);
  assert.equal(unknown.status, 2);
  assert.match(unknown.stderr, /did you mean "second"/);

  exits(0, project.agentd(['retry', 'api', '--agent', 'second', '--note', 'Mind the $HOME & <b>"quotes"', '--detach']));
  assert.deepEqual(byTask(exits(0, wait(project)), 'attempts'), { api: 2, web: 2, docs: 1 });
  assert.deepEqual(lines('starts').slice(3), ['second api', 'first web']);
  assert.ok(promptOf('api', 2).includes('Mind the $HOME & <b>"quotes"'));
  assert.deepEqual(await historyOf(project, 'api', 'agent'), ['first', 'second']);
  assert.equal(project.git('show', `${firstCommit}:api/work`), '1');
});

test("an edit of a task's result is an attempt like any other", async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const api = worker('api', `mkdir -p api; echo one > api/a; ${reporting({ summary: 'Made', handoff_notes: 'Call one()' })}`, { verify: '! grep -q broken api/a' });
  exits(0, project.run({ task: 'Edit', tasks: [api, worker('web', `${keepingPrompt(signals)}; mkdir -p web; cp api/a web/copy`, { dependencies: ['api'] })] }));
  const edit = (patch, ...flags) => {
    fs.writeFileSync(signals.path('edit.patch'), patch);
    return project.agentd(['edit', 'api', '--patch', signals.path('edit.patch'), ...flags]);
  };
  const change = (file, from, to) => `--- a/${file}\n+++ b/${file}\n@@ -1 +1 @@\n-${from}\n+${to}\n`;
  const delivered = () => project.git('show', 'agentd/r1:api/a', 'agentd/r1:web/copy', 'agentd/r1:README.md').split('\n');

  await t.test('new notes reach its descendants', async () => {
    exits(0, project.agentd(['edit', 'api', '--notes', 'Call two()']));
    assert.deepEqual(byTask(exits(0, wait(project)), 'attempts'), { api: 2, web: 2 });
    assert.match(promptOf('web', 2), /Call two\(\)/);
    assert.doesNotMatch(promptOf('web', 2), /Call one\(\)/);
    const results = await historyOf(project, 'api', 'result');
    assert.deepEqual(results.map((result) => [result.summary, result.handoff_notes]), [['Made', 'Call one()'], ['Made', 'Call two()']]);
    assert.equal((await historyOf(project, 'api', 'agent'))[1], 'owner');
  });
  await t.test('a patch is merged, and they rerun on it', () => {
    exits(0, edit(change('api/a', 'one', 'two')));
    exits(0, wait(project));
    assert.deepEqual(delivered(), ['two', 'two', 'scratch']);
  });
  await t.test('an edit of nothing, or a patch that does not apply, is refused and leaves the run as it was', async () => {
    assert.equal(project.agentd(['edit', 'api']).status, 2);
    for (const patch of [change('api/a', 'other', 'three'), 'no patch\n']) assert.match(edit(patch).stderr, /does not apply/);
    assert.deepEqual([(await get(project, '/runs/r1')).status, (await historyOf(project, 'api', 'status')).length], ['completed', 3]);
  });
  await t.test('a patch saved with a BOM and CRLF applies all the same', () => {
    exits(0, edit(`\ufeff${change('api/a', 'two', 'three').replaceAll('\n', '\r\n')}`));
    assert.deepEqual(delivered(), ['three', 'three', 'scratch']);
  });
  for (const [name, patch, reason] of [
    ['leaves the scope', change('README.md', 'scratch', 'three'), /allowed_paths/],
    ["fails the card's check", change('api/a', 'three', 'broken'), /grep -q broken/],
  ]) {
    await t.test(`a patch that ${name} merges nothing`, () => {
      const { stdout, stderr } = edit(patch);
      assert.match(stdout + stderr + wait(project).stdout, reason);
      assert.deepEqual(delivered(), ['three', 'three', 'scratch']);
    });
  }
});

test('a note reaches a running agent once, after its next tool call, and a pending one in its prompt', async (t) => {
  const { project, signals, promptOf } = supervise(t, (signals) => {
    const afterTool = (name, more) => `echo '${JSON.stringify({ hook_event_name: 'PostToolUse', ...more })}' | '${binary}' hook > ${signals.path(name)}`;
    const steps = [afterTool('before'), signals.sending('up'), signals.awaiting('go'), afterTool('subagent', { agent_id: 'a1' }), afterTool('after'), afterTool('again')];
    return { agents: { hooked: { script: [...steps, working, codex.ends()].join('; ') }, plain: { script: `${working}; ${codex.ends()}` } } };
  });
  const tasks = [card('api', 'hooked'), card('web', 'plain', { dependencies: ['api'] })];
  exits(0, project.run({ task: 'Note', tasks }, '--detach'));
  await signals.received('up');
  for (const [id, text] of [['api', 'Use "tabs"'], ['api', 'Und größer'], ['web', 'Keep it small']]) exits(0, project.agentd(['note', id, text]));
  assert.equal(project.agentd(['note', 'api', ' ']).status, 2);
  signals.send('go');
  assert.deepEqual(byTask(exits(0, wait(project)), 'attempts'), { api: 1, web: 1 });

  const { hookEventName, additionalContext } = JSON.parse(signals.read('after')).hookSpecificOutput;
  assert.equal(hookEventName, 'PostToolUse');
  assert.match(additionalContext, /Use "tabs"[^]*Und größer/);
  assert.deepEqual(['before', 'subagent', 'again'].map((name) => signals.read(name)), ['', '', '']);
  assert.match(promptOf('web', 1), /Keep it small/);
  assert.match(project.agentd(['logs', 'api', '--steps']).stdout, /Use "tabs"/);

  const late = project.agentd(['note', 'api', 'Too late']);
  assert.notEqual(late.status, 0);
  assert.match(late.stderr, /retry/);
});

test('a pause lets running attempts finish and starts no more, even after a restart', async (t) => {
  const { project, signals } = supervise(t);
  const tasks = [worker('api', `${signals.sending('up')}; ${signals.awaiting('go')}; ${working}`), worker('web', working, { dependencies: ['api'] })];
  exits(0, project.run({ task: 'Pause', tasks }, '--detach'));
  await signals.received('up');
  exits(0, project.agentd(['pause']));
  signals.send('go');
  await reaches(project, 'api', 'completed');
  project.agentd(['stop']);
  const run = exits(3, wait(project));
  assert.deepEqual([run.paused, byTask(run, 'attempts')], [true, { api: 1, web: 0 }]);
  assert.match(project.agentd(['why', 'web']).stdout, /paused/);
  exits(0, project.agentd(['resume']));
  assert.deepEqual(changedBy(project, exits(0, wait(project))), ['api/work', 'web/work']);
  assert.equal(project.agentd(['pause', 'r1']).status, 1);
});

test('a pause with --now ends the agent, keeps its files and uses up no attempt', async (t) => {
  const { project, signals } = supervise(t);
  const command = `${working}; [ $AGENTD_ATTEMPT = 2 ] || { ${signals.sending('up')}; ${signals.awaiting('never')}; }`;
  exits(0, project.run({ task: 'Pause', max_attempts: 1, tasks: [worker('api', command)] }, '--detach'));
  const agent = await signals.received('up');
  exits(0, project.agentd(['pause', '--now']));
  assert.equal(taskOf(exits(3, wait(project)), 'api').status, 'pending');
  assert.ok(!isAlive(agent));
  exits(0, project.agentd(['resume']));
  exits(0, wait(project));
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['interrupted', 'completed']);
  assert.deepEqual([project.git('show', 'agentd/r1:api/work'), (await get(project, '/runs/r1')).paused], ['1\n2', false]);
});

test('a paused run refuses a claim', async (t) => {
  const { project } = supervise(t);
  exits(3, project.run({ task: 'Pause', agent: 'none', tasks: [card('api')] }));
  const claim = () => project.api('POST', '/runs/r1/tasks/api/claim');
  exits(0, project.agentd(['pause']));
  const refused = await claim();
  assert.deepEqual([refused.status, refused.body.code], [409, 'run_paused']);
  exits(0, project.agentd(['resume']));
  assert.equal((await claim()).status, 200);
});

test('on a terminal, a run that needs a decision asks for it', async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const blocked = reporting({ status: 'blocked', summary: 'Stuck', blockers: ['Which database?'] });
  const file = project.runFile({ task: 'Ask', tasks: [worker('api', `${keepingPrompt(signals)}; ${working}; [ $AGENTD_ATTEMPT = 2 ] || ${blocked}`)] });
  const typing = (input) => spawnSync('script', ['-qec', `'${binary}' run '${file}'`, '/dev/null'], { cwd: project.root, env: project.env, encoding: 'utf8', input });

  await t.test('yes goes on, with the note', () => {
    const answered = typing('y\nUse SQLite\n');
    exits(0, answered);
    assert.match(answered.stdout, /Which database\?[^]*Approve\?[^]*r1 completed/);
    assert.match(promptOf('api', 2), /Use SQLite/);
  });
  await t.test('no fails the run', () => exits(1, typing('n\n')));
  await t.test('Enter leaves it waiting', () => exits(3, typing('\n')));
});
