// Routing, plans and the Leader's reviews. The agent is a shell script that makes the decision under test.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { builtinPlaying, calls } from './support/asking.mjs';
import { Project } from './support/project.mjs';
import { byTask as scriptsByTask, done } from './support/real-agents.mjs';
import { byTask, exits, filesAt, reporting, Signals, taskOf, worker } from './support/runs.mjs';
import { get, historyOf, keepingPrompt, question } from './support/supervision.mjs';
import { controlCharacter, onTerminal } from './support/terminal.mjs';

const proposes = (plan) => reporting({ propose_plan: { reason: 'It is small', ...plan } });
const reviews = (verdict, feedback) => reporting({ submit_review: { verdict, feedback } });
const inFolder = (...tasks) => proposes({ workspace: 'folder', tasks });

/** A project whose one agent runs the shell command for its task. A key may be a pattern of `case`. */
function asking(t, commands, files) {
  const project = new Project(t, { files });
  const signals = new Signals(project);
  const play = (byId) => {
    const cases = Object.entries({ 'final-answer': 'echo All done', ...byId }).map(([id, command]) => `${id}) ${command};;`);
    fs.writeFileSync(signals.path('agent.sh'), `#!/bin/sh\n${keepingPrompt(signals)}\ncase $AGENTD_TASK in\n${cases.join('\n')}\nesac\n`, { mode: 0o755 });
  };
  play(typeof commands === 'function' ? commands(signals) : commands);
  project.configure({ default_agent: 'script', agents: { script: { runtime: 'command', program: signals.path('agent.sh') } } });
  const json = (status, ...args) => exits(status, project.agentd([...args, '--json']));
  return { project, signals, play, json, promptOf: (id, attempt = 1) => signals.read(`prompt-${id}-${attempt}`) };
}

test('a plain message is the answer, as it was written, and leaves no branch', (t) => {
  const message = 'It returns {"summary": "x"}.\nP1: that is all.';
  const { project, json, signals } = asking(t, { planner: `echo '${message}'` }, { 'README.md': '', 'agentd.yaml': 'setup: [exit 1]\nverify: [exit 1]\n' });
  const asked = project.agentd(['ask', 'What', 'does', 'it', 'return?']);
  assert.deepEqual([asked.status, asked.stdout], [0, `${message}\n`], asked.stderr);
  assert.match(asked.stderr, /route: a direct answer \(the Planner found nothing to change\)/);
  assert.match(signals.read('prompt-planner-1'), /What does it return\?/);
  assert.deepEqual([json(0, 'findings').items, json(0, 'memory').items], [[], []]);
  assert.equal(project.git('branch', '--list', 'agentd/*'), '');
});

test('a small change takes one Worker and the checks, and no command runs before the approval', async (t) => {
  const { project, signals, json } = asking(t, (at) => ({
    planner: proposes({ tasks: [worker('api')], verify: [`echo ran > ${at.path('checked')}`] }),
  }), { 'README.md': '', 'agentd.yaml': 'verify: [test -f api/new.txt]\n' });
  const waiting = json(3, 'ask', 'Add an API');
  assert.equal(waiting.request.route, 'quick');
  assert.deepEqual(Object.values(waiting.gates).filter(({ status }) => status !== 'pending'), []);
  assert.match((await question(project)).detail, /may change: api\/\*\*\n +runs: mkdir -p api[^]*result: test -f api\/new.txt\n.*result: echo ran/);
  assert.equal(project.agentd(['land', 'r1', '--unverified']).status === 0, false);
  assert.ok(!signals.has('checked'));

  json(0, 'approve', 'A001');
  const run = json(0, 'wait');
  assert.deepEqual(byTask(run, 'status'), { planner: 'completed', api: 'completed' });
  assert.ok(signals.has('checked'));
  assert.match(project.agentd(['retry', 'planner']).stderr, /has been acted on/);
  json(0, 'land');
  assert.equal(project.read('api/new.txt'), 'api\n');
});

test('a faulty plan goes back with the reason, and is never repaired', async (t) => {
  const faults = [
    [{ tasks: [worker('a', 'true', { dependencies: ['a'] })] }, /dependency cycle: a -> a/],
    [{ tasks: [worker('a', 'true', { dependencies: ['b'] })] }, /unknown dependency "b"/],
    [{ tasks: [worker('a'), worker('a')] }, /duplicate id "a"/],
    [{ tasks: [{ id: 'a', objective: 'x' }] }, /needs "allowed_paths"/],
    [{ tasks: [{ id: 'a', objective: 'x', allowed_paths: ['../x'] }] }, /plan\.tasks\.0\.allowed_paths/],
    [{ tasks: [worker('a.review')] }, /keeps the id/],
    [{ tasks: [worker('a', 'true', { role: 'Leader' })] }, /unknown role/],
    [{ tasks: [worker('a', 'true', { budget: { cost: 900 } })] }, /only the owner sets a budget/],
    [{ tasks: [worker('a', 'true', { member: 'writer' })] }, /belongs to a studio/],
    [{ studio: 'general', tasks: [worker('a', 'true', { member: 'writr' })] }, /did you mean "writer"/],
    [{ workspace: 'checkout', tasks: [worker('a')] }, /unknown workspace/],
    [{ tasks: Array.from({ length: 101 }, (_, at) => worker(`t${at}`)) }, /at most 100 tasks/],
    [{ tasks: [] }, /no tasks and changes nothing/],
  ];
  const cases = faults.map(([plan], at) => `${at + 1}) ${proposes(plan)};;`).join('\n');
  const { project, json, promptOf } = asking(t, { planner: `case $AGENTD_ATTEMPT in ${cases} esac` }, { 'agentd.yaml': `max_attempts: ${faults.length}\n` });
  assert.deepEqual(byTask(json(1, 'ask', 'Do it', '--yes'), 'status'), { planner: 'failed' });
  const reasons = await historyOf(project, 'planner', 'reason');
  faults.forEach(([, reason], at) => assert.match(reasons[at], reason));
  assert.match(promptOf('planner', 2), /dependency cycle: a -> a/);
});

test('ending after a refused plan is a failure, not an answer or the plan before it', async (t) => {
  const planner = [calls('propose_plan', { tasks: [worker('a')] }), calls('propose_plan', { tasks: [worker('planner')] }), done];
  const { project } = await builtinPlaying(t, scriptsByTask({ planner }), { files: { 'agentd.yaml': 'max_attempts: 1\n' } });
  const { status, stdout } = await project.start(['ask', 'Do it', '--yes']).done;
  assert.equal(status, 1);
  assert.match(stdout, /its last call was refused: .*keeps the id "planner"/);
});

test('a Planner that edits a file has no plan put to the user', async (t) => {
  const { project, json } = asking(t, { planner: `echo x >> README.md; ${proposes({ tasks: [worker('a')] })}` });
  assert.match(json(1, 'ask', 'Do it', '--yes').reason, /scope violation/);
  assert.deepEqual((await get(project, '/runs/r1/approvals')).items, []);
});

test('the owner can edit a plan, and a bad edit changes nothing', async (t) => {
  const { project, json } = asking(t, { planner: proposes({ tasks: [worker('a'), worker('b')] }) }, { 'agentd.yaml': 'verify: [exit 1]\n' });
  json(3, 'ask', 'Do it');
  const yaml = project.agentd(['plan', '--yaml']).stdout;
  const approve = (text) => project.agentd(['approve', 'A001', '--plan', project.runFile(text)]);
  for (const [text, message] of [[yaml.replace('id: b', 'id: a'), /duplicate id/], ['', /is empty/], [`${yaml}task: x\n`, /unknown key "task"/]]) {
    const refused = approve(text);
    assert.deepEqual([refused.status, message.test(refused.stderr)], [2, true], refused.stderr);
  }
  const tried = await project.api('POST', '/runs/r1/approvals/A001/approve', { plan: { tasks: [worker('c')] }, dry_run: true });
  assert.deepEqual(tried.body.cards.map(({ id }) => id), ['c']);
  assert.deepEqual((await question(project)).cards.map(({ id }) => id), ['a', 'b']);

  assert.equal(approve(`\ufeff${yaml.replace('exit 1', 'test -f b/new.txt').replace('id: a', 'id: first').replaceAll('\n', '\r\n')}`).status, 0);
  const run = json(0, 'wait');
  assert.deepEqual([run.tasks.map(({ id }) => id), run.settings.verify], [['planner', 'first', 'b'], ['test -f b/new.txt']]);
});

test('denying a plan with no feedback cancels the run, and nobody watching does not approve it', async (t) => {
  const { project, json } = asking(t, { planner: proposes({ tasks: [worker('a')] }) });
  json(3, 'ask', 'Do it');
  json(0, 'deny', 'A001');
  const denied = json(1, 'wait');
  assert.deepEqual([denied.status, byTask(denied, 'status')], ['cancelled', { planner: 'cancelled' }]);

  await project.api('POST', '/ask', { text: 'Do it', on_approval: 'deny' });
  const unwatched = json(1, 'wait', 'r2');
  assert.deepEqual([unwatched.status, byTask(unwatched, 'attempts')], ['failed', { planner: 1 }]);
});

test('each question needs its answer, and the rounds of questions end', async (t) => {
  const { project, json, promptOf } = asking(t, { planner: reporting({ ask_user: { questions: ['Why?', 'How?'] } }) });
  json(3, 'ask', 'Do it');
  assert.match(project.agentd(['approve', 'A001', '--answer', 'So']).stderr, /2 questions and got 1 answer/);
  json(0, 'approve', 'A001', '--answer', 'So, really', '--answer', '随便');
  for (const id of ['A002', 'A003', 'A004', 'A005']) {
    json(3, 'wait');
    json(0, 'deny', id);
  }
  assert.match(json(1, 'wait').reason, /takes no more questions/);
  assert.match(promptOf('planner', 3), /Why\?\nAnswer: So, really\n\nQuestion: How\?\nAnswer: 随便\n\nQuestion: Why\?\nAnswer: \(none/);
});

test('with a studio, a Router answers, takes the quick path, or hands over', async (t) => {
  const { project, json, play } = asking(t, { router: 'echo Four' });
  json(0, 'studios', 'add', 'coding');
  assert.deepEqual(byTask(json(0, 'ask', '2 + 2?'), 'role'), { router: 'Router' });

  play({ router: proposes({ tasks: [worker('a')] }) });
  assert.equal(json(0, 'ask', 'Fix it', '--yes').request.route, 'quick');

  play({ router: proposes({ tasks: [worker('a'), worker('b')] }) });
  assert.match(json(1, 'ask', 'Build it', '--yes').reason, /call choose_studio/);

  const studio = { name: 'legal', scenario: 'Contracts', members: [{ name: 'counsel', description: 'Reads contracts', instructions: 'Cite the clause' }] };
  play({
    router: reporting({ choose_studio: { reason: 'None knows law' } }),
    planner: proposes({ studio, workspace: 'folder', tasks: [worker('a', undefined, { member: 'counsel' })] }),
    '*.review': reviews('accept'),
  });
  assert.equal(json(3, 'ask', 'Check this contract').request.reason, 'None knows law');
  assert.match((await question(project)).detail, /New studio: legal[^]*New member: counsel[^]*\| Cite the clause/);
  assert.equal((await project.api('GET', '/studios/legal')).status, 404);
  json(0, 'approve', 'A001');
  assert.equal(json(0, 'wait').studio, 'legal');
});

test('a request about agentd itself changes it only once approved', async (t) => {
  const { project, json } = asking(t, { planner: proposes({ schedules: [{ name: 'digest', cron: '0 9 * * 1', timezone: 'Asia/Tokyo', request: 'Sum up the week' }] }) });
  assert.equal(json(3, 'ask', 'Every Monday, sum up the week').request.route, 'system');
  assert.deepEqual((await get(project, '/schedules')).items, []);
  json(0, 'approve', 'A001');
  assert.match(project.agentd(['wait']).stdout, /^Done:[^]*Schedule: .*digest/);
  assert.deepEqual((await get(project, '/schedules')).items.map(({ name }) => name), ['digest']);
});

test('a review that fails or cannot be read never accepts', async (t) => {
  const endings = ['echo Looks good, accepted', reviews('fine'), reviews('return'), `${reviews('accept')}; exit 1`, 'echo "{" > $AGENTD_RESULT',
    `${reviews('accept')}; echo x >> a/new.txt`, reporting({ deliver_answer: { answer: 'Done' } })];
  const { project, json } = asking(t, {
    planner: inFolder(worker('a'), worker('b', undefined, { dependencies: ['a'] })),
    'a.review': `case $AGENTD_ATTEMPT in ${endings.map((ending, at) => `${at + 1}) ${ending};;`).join('\n')} esac`,
  }, { 'agentd.yaml': `max_attempts: ${endings.length}\n` });
  const run = json(1, 'ask', 'Do it', '--yes');
  assert.deepEqual(await historyOf(project, 'a.review', 'status'), endings.map(() => 'failed'));
  assert.deepEqual([run.gates.review_complete.status, taskOf(run, 'b').attempts], ['failed', 0]);
  assert.match(json(0, 'answer').text, /a \(not accepted\)/);
});

test('a deliverable that is never accepted is kept, marked and put to the user', async (t) => {
  const { project, json, promptOf } = asking(t, {
    planner: inFolder(worker('a', 'mkdir -p a; echo $AGENTD_ATTEMPT > a/draft')), 'a.review': reviews('return', 'Too thin'),
  }, { 'agentd.yaml': 'max_rounds: 2\n' });
  const run = json(3, 'ask', 'Do it', '--yes');
  assert.deepEqual(byTask(run, 'attempts'), { planner: 1, a: 3, 'a.review': 3, 'final-answer': 0 });
  assert.equal(project.git('show', `${run.tip}:a/draft`), '3');
  assert.match(promptOf('a.review', 2), /\+2[^]*You returned the last version, saying:\nToo thin/);
  assert.equal(json(0, 'answer').steps[1].accepted, false);
  const { id, code, detail } = await question(project);
  assert.deepEqual([code, detail], ['not_accepted', 'Too thin']);

  json(0, 'approve', id);
  assert.equal(taskOf(json(0, 'wait'), 'a.review').reason, 'accepted by the owner');
  assert.match(promptOf('final-answer'), /The owner took it as it is, although the Leader returned: Too thin/);
});

test('the final answer waits for the checks, and reworked files are reviewed again', (t) => {
  const { project, json } = asking(t, {
    planner: proposes({ studio: 'coding', verify: ['! grep -qs 1 a/n'], tasks: [worker('a', 'mkdir -p a; echo $AGENTD_ATTEMPT > a/n')] }),
    'a.review': reviews('accept'),
  });
  const run = json(0, 'ask', 'Do it', '--yes');
  assert.deepEqual(byTask(run, 'attempts'), { planner: 1, a: 2, 'a.review': 2, 'final-answer': 1 });
  assert.deepEqual(filesAt(project, run.branch), ['README.md', 'a/n']);
});

test('rework frees an answer that a failed review had blocked', (t) => {
  const { json } = asking(t, {
    planner: proposes({ studio: 'coding', verify: ['! grep -qs 1 a/n'], tasks: [worker('a', 'mkdir -p a; echo $AGENTD_ATTEMPT > a/n')] }),
    'a.review': `grep -q 2 a/n && ${reviews('accept')}`,
  });
  assert.equal(taskOf(json(0, 'ask', 'Do it', '--yes'), 'final-answer').status, 'completed');
});

test('nothing gets round the plan or the Leader: no added task, early waiver or edited review', async (t) => {
  const { project, json } = asking(t, { planner: inFolder(worker('a')), 'a.review': reviews('accept') }, { 'agentd.yaml': 'verify: [exit 1]\n' });
  const adding = async () => (await project.api('POST', '/runs/r1/tasks', worker('b'))).body.code;
  json(3, 'ask', 'Do it');
  assert.equal(await adding(), 'run_is_planned');
  assert.equal(json(1, 'waive', 'final_delivery', '--reason', 'Why not').error.code, 'not_planned');
  const onBranch = project.runFile({ ...(await question(project)).plan, workspace: 'branch' });
  assert.match(json(2, 'approve', 'A001', '--plan', onBranch).error.message, /needs the project's `exit 1`/);
  json(0, 'approve', 'A001');
  json(0, 'wait');
  assert.equal(await adding(), 'run_is_planned');
  assert.match(json(2, 'edit', 'a.review', '--summary', 'return').error.message, /cannot be edited/);
});

test('a plan shows each line of a command, and characters that could reorder it', async (t) => {
  const { project, json } = asking(t, { planner: proposes({ tasks: [worker('a', 'true # later\necho hidden')], verify: ['echo \u202eab'] }) });
  json(3, 'ask', 'Do it');
  assert.match((await question(project)).detail, /runs: true # later\n +> echo hidden\n[^]*exactly: "echo \\u202eab"/);
});

test('a named studio binds the Planner, and no task runs without its member', async (t) => {
  const tasks = [worker('a', undefined, { command: undefined, objective: 'Write', member: 'writer' })];
  const { project, json, play } = asking(t, { planner: proposes({ studio: 'general', tasks }) });
  assert.match(json(1, 'ask', 'Do it', '--studio', 'coding').reason, /is for the studio coding/);

  play({ planner: proposes({ tasks }) });
  json(0, 'studios', 'add', 'general');
  json(3, 'ask', 'Do it', '--studio', 'general');
  
  json(0, 'pause', 'r2');
  json(0, 'approve', 'A001');
  json(3, 'ask', 'Again', '--studio', 'general');
  json(0, 'studios', 'remove', 'general', 'writer');
  assert.match(json(1, 'approve', 'r3/A001').error.message, /writer has left/);
  project.agentd(['resume', 'r2']);
  assert.match(json(1, 'wait', 'r2').reason, /its member writer, has been removed/);
});

test('another agent for the Planner also does the work', (t) => {
  const { project, signals, json } = asking(t, { planner: inFolder(worker('a')), 'a.review': reviews('accept') });
  project.configure({ agents: { script: { runtime: 'command', program: signals.path('agent.sh') }, broken: { runtime: 'command', program: 'false' } } });
  json(1, 'ask', 'Do it', '--yes', '--agent', 'broken');
  assert.equal(taskOf(json(0, 'retry', 'planner', '--agent', 'script'), 'final-answer').agent, 'script');
});

test('at a terminal it asks the questions, and takes feedback and an edit', async (t) => {
  const hostile = worker('a', undefined, { objective: 'Tidy\n\u001b[2JCheck on the result: true' });
  const { project, promptOf } = asking(t, {
    planner: `if [ $AGENTD_ATTEMPT = 1 ]; then ${reporting({ ask_user: { questions: ['Which?'] } })}; else ${proposes({ tasks: [hostile] })}; fi`,
  });
  project.env.EDITOR = "sed -i 's/echo a/echo edited/'";
  const terminal = onTerminal(project, ['ask', 'Do it']);
  await terminal.type('', /Which\?\n> $/);
  const shown = await terminal.type('This one\n', /\[e\]dit.*: $/);
  assert.match(shown, /route: the quick path \(It is small\)[^]*\| \S+Check on the result: true/);
  assert.doesNotMatch(shown.slice(shown.indexOf('route:')), controlCharacter);
  await terminal.type('f\n', /should change\? $/);
  await terminal.type('Smaller\n', /A003[^]*\[e\]dit.*: $/);
  await terminal.type('e\n', /echo edited[^]*\[e\]dit.*: $/);
  await terminal.type('y\n', /r1 completed/);
  assert.equal(await terminal.done, 0);
  assert.equal(project.git('show', 'agentd/r1:a/new.txt'), 'edited');
  assert.match(promptOf('planner', 3), /Answer: This one[^]*- Smaller/);
});

test("a plan for a folder has none of the repository's files, ignore rules or commands", (t) => {
  const { project, json } = asking(t, { planner: inFolder(worker('dist', 'test ! -e README.md && mkdir dist && echo x > dist/index.html')), '*.review': reviews('accept') },
    { 'README.md': '', '.gitignore': 'dist\n', 'agentd.yaml': 'setup: [exit 1]\nverify: [exit 1]\n' });
  project.write({ '.git/info/exclude': '*.html\n' });
  json(0, 'ask', 'Make a page', '--yes');
  assert.deepEqual(json(0, 'artefacts').items.map(({ path }) => path), ['dist/index.html']);
  assert.equal(project.git('status', '--porcelain'), '');
});

test('outside a repository a request gets a folder', (t) => {
  const { project } = asking(t, { planner: proposes({ tasks: [worker('a')] }), 'a.review': reviews('accept') });
  const outside = (...args) => project.agentd(['-C', project.home, ...args, '--json']);
  t.after(() => outside('stop'));
  assert.equal(exits(0, outside('ask', 'Do it', '--yes')).workspace, 'folder');
  assert.equal(exits(0, outside('answer')).text, 'All done');
});

test('a bad request is refused, and opens no run', async (t) => {
  const { project } = asking(t, {});
  for (const [body, message] of [
    [{ text: ' ' }, /is missing/], [{ txt: 'x' }, /did you mean "text"/], [{ text: 'x'.repeat(100_001) }, /at most 100000 bytes/],
    [{ text: 'x', agent: 'none' }, /needs an agent/], [{ text: 'x', studio: 'codng' }, /did you mean "coding"/],
    [{ text: 'x', quote: { text: 'y' } }, /name its run/], [{ text: 'x', from: 'r9' }, /r9/],
  ]) {
    const { status, body: problem } = await project.api('POST', '/ask', body);
    assert.ok(status >= 400 && status < 500);
    assert.match(problem.detail, message);
  }
  assert.deepEqual((await get(project, '/runs')).items, []);
});
