// The built-in agent on cards, and the limits of its loop. The model is scripted.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { Project, until } from './support/project.mjs';
import { flavours } from './support/provider.mjs';
import { Signals, byTask, changedBy, exits } from './support/runs.mjs';
import { card, eventsOf, get, historyOf, question } from './support/supervision.mjs';

const report = (summary, more) => calling('record_result', { result: { status: 'completed', summary, ...more } });
const writing = (file, content = 'x\n') => calling('write_file', { path: file, content });
const done = { text: 'Done.' };
const lastResult = (request) => request.messages.findLast(({ role }) => role === 'tool').text;
const taskIn = (request) => request.messages[0].text.match(/^# Task ([\w-]+)/)[1];
const oneWorker = (more) => ({ task: 'Work', verify: ['true'], tasks: [card('api', 'builtin', more)] });

/** A script that passes the request on, and answers with `reply`. */
const seeing = (look, reply) => (request) => {
  look(request);
  return reply;
};

for (const flavour of flavours.slice(0, 2)) {
  test(`in every role it takes a run through every gate, rework included (${flavour})`, async (t) => {
    const finding = { severity: 'P1', title: 'It has no comment', file: 'src/sum.sh', line: 1 };
    const scripts = {
      look: replies(calling('search', { pattern: 'echo' }), report('It subtracts', { files_read: ['src/sum.sh'] }), done),
      fix: replies(
        calling('edit_file', { path: 'src/sum.sh', old_string: '-', new_string: '+' }),
        calling('exec', { command: 'sh src/sum.sh 2 3' }),
        seeing((request) => assert.match(lastResult(request), /\b5\b/), report('It adds')),
        done,
        seeing((request) => assert.match(request.messages.at(-1).text, /It has no comment/), calling('apply_patch', { input: '*** Begin Patch\n*** Update File: src/sum.sh\n@@\n+# Adds.\n echo $(($1 + $2))\n*** End Patch' })),
        report('It has a comment'),
        done,
      ),
      review: replies(
        seeing(({ tools }) => assert.deepEqual(tools.filter((name) => /write_file|edit_file|apply_patch|request_scope|remember/.test(name)), []), writing('src/sum.sh')),
        seeing((request) => assert.match(lastResult(request), /^tool_not_enabled/), report('One point', { findings: [finding] })),
        done,
        calling('resolve_finding', { finding_id: 'F1' }),
        report('Good now'),
        done,
      ),
      verify: ({ messages }) => (messages.at(-1).role === 'user' ? report('It works') : done),
    };
    const { project, provider, runWith } = await chatProject(t, {
      files: { 'src/sum.sh': 'echo $(($1 - $2))\n' },
      provider: { flavour },
      config: { models: { roles: { reviewer: 'mock/careful' } } },
      script: (request) => scripts[taskIn(request)](request),
    });
    const { status, run, stderr } = await runWith({
      task: 'Mend the sum',
      verify: ['test "$(sh src/sum.sh 2 3)" = 5'],
      tasks: [
        { id: 'look', role: 'Explorer', objective: 'Find it' },
        { id: 'fix', objective: 'Mend it', allowed_paths: ['src/**'], dependencies: ['look'] },
        { id: 'review', role: 'Reviewer', objective: 'Review it', dependencies: ['fix'] },
        { id: 'verify', role: 'Verifier', objective: 'Try it', dependencies: ['review'] },
      ],
    });
    assert.equal(status, 0, stderr);
    assert.deepEqual(Object.values(run.gates).map((gate) => gate.status), Array(6).fill('passed'));
    assert.equal(byTask(run, 'attempts').fix, 2);
    assert.equal(run.spent.output_tokens, 20 * provider.requests.length);
    assert.ok(provider.requests.every((request) => request.body.model === (taskIn(request) === 'review' ? 'careful' : 'scripted')));
    assert.equal(project.agentd(['land']).status, 0);
    assert.equal(project.read('src/sum.sh'), '# Adds.\necho $(($1 + $2))\n');

    const steps = (await get(project, '/runs/r1/tasks/fix/activity?attempt=1')).items;
    assert.deepEqual(steps.map(({ kind, title }) => `${kind} ${title}`), ['edit src/sum.sh', 'command sh src/sum.sh 2 3', 'tool record_result', 'message Done.']);
    const [modelCalls, toolCalls] = [await eventsOf(project, 'model.called'), await eventsOf(project, 'tool.called')];
    assert.equal(new Set(modelCalls.map(({ data }) => data.request_hash)).size, provider.requests.length);
    const results = (await get(project, '/runs/r1/tasks/fix/messages')).items.filter(({ role }) => role === 'tool');
    assert.deepEqual(toolCalls.filter(({ task }) => task === 'fix').map(({ data }) => data.message), results.map(({ id }) => id));
  });
}

test('with no CLI installed it is the agent of a run that names none', async (t) => {
  const { runWith } = await chatProject(t, { script: replies(writing('api/a'), done) });
  const { run } = await runWith({ agent: undefined, task: 'Work', tasks: [card('api')] });
  assert.deepEqual([run.status, run.tasks[0].agent], ['completed', 'builtin']);
});

test('any other agent that is installed comes before it, and a broken key file hinders none of them', async (t) => {
  const { project } = await chatProject(t, { config: { agents: { work: { runtime: 'acp', program: '/bin/true' } } } });
  const chosen = () => project.run({ task: 'Work', tasks: [card('api')] }, '--dry-run').json.tasks[0].agent;
  assert.equal(chosen(), 'work');
  project.write({ [path.join(project.home, '.config/agentd/.env')]: 'no variable\n' });
  assert.equal(project.agentd(['agents']).status, 0);
});

test('when the fallback fails too, the first model\'s failure decides what follows', async (t) => {
  const script = ({ body }) => ({ fault: body.model === 'spare' ? 'unauthorized' : 'overloaded' });
  const { say } = await chatProject(t, { script, config: { models: { fallback: 'mock/spare', retries: 0 } } });
  const { code, reason } = await say('hello');
  assert.equal(code, 'network_unavailable');
  assert.match(reason, /scripted is unavailable.*spare refused the key/);
});

test('a cost budget that cannot bind says so', async (t) => {
  const { project, open, say } = await chatProject(t);
  await say('hello', (await open({ budget: { cost: 1 } })).id);
  assert.match((await eventsOf(project, 'attempt.notice'))[0].data.text, /cost budget cannot stop it/);
});

test('a write outside the card is refused until its scope is approved, and what exec writes there fails the audit', async (t) => {
  const script = replies(
    writing('web/a'),
    seeing((request) => assert.match(lastResult(request), /outside your allowed paths.*request_scope/), calling('request_scope', { paths: ['web/**'], reason: 'needed', wait: 40 })),
    writing('web/a'),
    calling('exec', { command: 'node -e "fs.writeFileSync(\'stray\', \'\')"' }),
    done,
    done,
  );
  const { project, runWith } = await chatProject(t, { script });
  const running = runWith(oneWorker());
  const { id } = await until(async () => (await get(project, '/approvals')).items[0]);
  await project.api('POST', `/runs/r1/approvals/${id}/approve`);
  await running;
  assert.equal((await historyOf(project, 'api', 'code'))[0], 'scope_violation');
  assert.deepEqual(changedBy(project, await get(project, '/runs/r1')), ['web/a']);
});

test('a skill is loaded if the card grants it or the owner approves, and never if it is forbidden', async (t) => {
  const skill = (name) => ({ [`.agents/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}\n---\nSteps of ${name}\n` });
  const load = (name) => calling('load_skill', { name });
  const after = (pattern, reply) => seeing((request) => assert.match(lastResult(request), pattern), reply);
  const script = replies(
    seeing(({ system }) => assert.deepEqual(system.match(/^- (granted|other|banned).*/gm), ['- granted: About granted', '- other (needs approval): About other']), load('granted')),
    after(/Steps of granted/, calling('load_skill', { name: 'granted', file: 'private.txt' })),
    after(/^path_forbidden/, load('banned')),
    after(/^unknown_skill/, load('other')),
    after(/^approval_pending/, report('Waiting', { status: 'blocked', blockers: ['the skill'] })),
    done,
    load('other'),
    after(/Steps of other/, report('Used it', { skills_used: ['other'] })),
    done,
  );
  const { project, runWith } = await chatProject(t, { script, files: { ...skill('granted'), ...skill('other'), ...skill('banned'), '.agents/skills/granted/private.txt': 'p' } });
  assert.equal((await runWith(oneWorker({ may_use_skills: ['granted'], forbidden_skills: ['banned'], blocked_paths: ['private.txt'] }))).status, 3);
  assert.equal((await question(project)).requested_skill, 'other');
  await project.api('POST', '/runs/r1/approvals/S001/approve');
  assert.equal((await get(project, '/runs/r1/wait')).status, 'completed');
});

test('a note reaches it between two steps', async (t) => {
  const command = {};
  const script = replies(calling('exec', command), seeing(({ messages }) => assert.match(messages.at(-1).text, /Use tabs/), writing('api/a')), done);
  const { project, runWith } = await chatProject(t, { script });
  const signals = new Signals(project);
  project.write({ 'wait.sh': `${signals.sending('running')}; ${signals.awaiting('go')}` });
  project.commit('Add a script');
  command.command = 'sh wait.sh';
  const running = runWith(oneWorker());
  await signals.received('running');
  await project.api('POST', '/runs/r1/tasks/api/notes', { text: 'Use tabs' });
  signals.send('go');
  assert.equal((await running).status, 0);
});

test('a refused key stops the task at once, and a rate limit only pauses it', async (t) => {
  const script = replies({ fault: 'unauthorized' }, { fault: 'rate_limit', headers: { 'retry-after': '3600' } }, writing('api/a'), done);
  const { project, runWith } = await chatProject(t, { script });
  assert.equal((await runWith(oneWorker())).status, 1);
  await project.api('POST', '/runs/r1/retry');
  await until(async () => (await get(project, '/agents')).items.find(({ name }) => name === 'builtin').paused_until);
  await project.api('POST', '/agents/builtin/resume');
  assert.equal((await get(project, '/runs/r1/wait')).status, 'completed');
  assert.deepEqual(await historyOf(project, 'api', 'code'), ['auth_required', 'quota_exhausted', '']);
});

test('a card\'s budget stops it before the next call', async (t) => {
  const { project, provider, runWith } = await chatProject(t, { model: { prices: { input: 1000, output: 0 } }, script: ({ index }) => ({ ...writing(`api/${index}`), usage: { input: 600, output: 1 } }) });
  assert.equal((await runWith(oneWorker({ budget: { cost: 1 } }))).status, 3);
  assert.deepEqual([provider.requests.length, (await question(project)).code], [2, 'task_budget']);
});

const stuck = {
  'the same call': [() => calling('list_dir', { path: '.' }), 3, 'loop_detected'],
  'two calls in turn': [({ index }) => writing('a', String(index % 2)), 6, 'loop_detected'],
  'calls that all fail': [({ index }) => calling('read_file', { path: `missing${index}` }), 5, 'loop_detected'],
  'too many steps': [({ index }) => writing(`file${index}`), 8, 'step_limit'],
};
for (const [name, [next, rounds, expected]] of Object.entries(stuck)) {
  test(`after ${name} it loses its tools, has a last word, and fails`, async (t) => {
    const script = (request) => (request.tools.length > 0 ? next(request) : { ...writing('last'), text: 'I got this far.' });
    const { say } = await chatProject(t, { agent: { max_steps: 8 }, script });
    const { status, code, reply, messages } = await say('go');
    assert.deepEqual([status, code, reply], ['failed', expected, 'I got this far.']);
    assert.equal(messages.filter(({ role }) => role === 'tool').length, rounds);
    assert.deepEqual(messages.at(-1).tool_calls, []);
  });
}

test('a turn that takes too long, or says nothing, fails', async (t) => {
  const { say, configure } = await chatProject(t, { script: replies({ text: '' }, new Promise(() => undefined)) });
  assert.equal((await say('one')).code, 'empty_reply');
  configure({ turn_timeout: '300ms' });
  assert.equal((await say('two')).code, 'timeout');
});

test('a bad call gets a result with a code, a long result loses its middle, and tools can be switched', async (t) => {
  const { provider, callTools, configure } = await chatProject(t, { agent: { max_result_bytes: 1000, tools: { edit_file: false } } });
  const results = await callTools([
    { name: 'read_fil', arguments: {} },
    { name: 'read_file', arguments: '{"path": ' },
    { name: 'read_file', arguments: '[]' },
    { name: 'edit_file', arguments: {} },
    { name: 'web_fetch', arguments: {} },
    { name: 'exec', arguments: { command: 'seq 2000' } },
  ]);
  assert.deepEqual(results.map(({ error }) => error), ['tool_not_found', 'tool_argument_invalid', 'tool_argument_invalid', 'tool_not_enabled', 'tool_not_enabled', '']);
  assert.match(results[0].text, /did you mean "read_file"/);
  assert.match(results[5].text, /\n2\n[^]*result_too_large[^]*\n2000/);
  assert.ok(results[5].text.length < 1200);

  configure({ tools: ['Read-File'] });
  await callTools([{ name: 'list_dir', arguments: {} }]);
  assert.deepEqual(provider.requests.at(-1).tools, ['read_file']);
});

test('a slip in a profile is named with its line', async (t) => {
  const { project } = await chatProject(t);
  const slips = { 'tools: [red_file]': /did you mean "read_file"/, 'temperature: 3': /0 to 2/, 'exec: {memory: lots}': /512M/, 'program: x': /program/, 'mcp_servers: {a: {}}': /"command" or a "url"/ };
  for (const [line, message] of Object.entries(slips)) {
    project.write({ [path.join(project.home, '.config/agentd/config.yaml')]: `agents:\n  builtin:\n    ${line}\n` });
    const { body } = await project.api('POST', '/conversations', {});
    assert.match(body.detail, /config\.yaml:3/);
    assert.match(body.detail, message);
  }
});

test("a card that is added after a restart finds its model in the run's own settings", async (t) => {
  const project = new Project(t);
  const folder = path.join(project.base, 'settings');
  const settings = { providers: { mock: { base_url: 'http://127.0.0.1:1/v1' } }, models: { default: 'mock/scripted' } };
  project.write({ [path.join(folder, 'agentd/config.yaml')]: JSON.stringify(settings) });
  const file = project.runFile({ task: 'Wait', tasks: [card('outside', 'none')] });
  const open = (env) => exits(0, project.agentd(['run', file, '--detach', '--json'], { env: { ...project.env, ...env } }));
  const [without, withModel] = [open(), open({ XDG_CONFIG_HOME: folder })];
  project.agentd(['stop']); // The next daemon has no model, and knows neither run's environment.

  const add = (run) => project.api('POST', `/runs/${run.id}/tasks`, card('api', 'builtin', { dependencies: ['outside'] }));
  assert.equal((await add(without)).body.code, 'tool_missing');
  const { body } = await add(withModel);
  assert.deepEqual([body.agent, body.status], ['builtin', 'pending'], body.detail);
});
