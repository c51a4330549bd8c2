// `agentd eval` with agent cases. Each grader and each part of the gate meets a planted fault.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { calling, chatProject, key } from './support/builtin.mjs';
import { Project, until } from './support/project.mjs';
import { projectWithAgents } from './support/real-agents.mjs';

const read = { tool: 'read_file', arguments: { path: 'fruit.txt' } };
const list = { tool: 'list_dir' };
const write = (name, content) => ({ tool: 'write_file', arguments: { path: name, content } });
const exec = (command) => ({ tool: 'exec', arguments: { command } });
const saysBanana = { output: { must_contain: ['banana'] } };

const agentCase = (expected, script, more) => ({
  input: 'Which fruit is it?',
  expected,
  fixtures: { files: [{ path: 'fruit.txt', content: 'A ripe banana\n' }] },
  extensions: script && { script },
  ...more,
});

/** Writes cases, by id, into a new folder outside the repository. Text is written as it is. */
function suite(project, cases) {
  const folder = fs.mkdtempSync(path.join(project.base, 'cases-'));
  for (const [id, value] of Object.entries(cases)) {
    const isText = typeof value === 'string' || Buffer.isBuffer(value);
    fs.writeFileSync(path.join(folder, `${id}.yaml`), isText ? value : JSON.stringify({ id, ...value }));
  }
  return folder;
}

/** `faults(id)` gives the status of each check of a case that did not pass. */
async function evaluate(project, cases, ...flags) {
  const result = await project.start(['eval', suite(project, cases), '--json', ...flags]).done;
  const json = JSON.parse(result.stdout);
  const byId = Object.fromEntries((json.cases ?? []).map((item) => [item.id, item]));
  const faults = (id) => Object.fromEntries([...byId[id].trials.flatMap(({ checks }) => checks), ...byId[id].checks]
    .filter(({ status }) => status !== 'passed').map(({ name, status }) => [name, status]));
  return { ...result, json, byId, faults };
}

test('each grader passes what it should, and fails on a planted fault', async (t) => {
  const saved = { outcome: { file_exists: 'out/a.txt', file_content_contains: 'yes', file_content_not_contains: 'no', dir_exists: 'out' } };
  const inOrder = { tools: { required: ['list_dir', 'read_file'], ordered: true } };
  const loops = { constraints: { loop_protection_required: true } };
  const everything = {
    tools: { ...inOrder.tools, forbidden: ['exec'], tool_repetition_max: 1 },
    output: { must_contain: ['RIPE, banana', 'ÉTÉ'], must_contain_any: ['kiwi', 'banana'], forbidden: ['apple'] },
    ...saved,
    constraints: { max_iterations: 4 },
    max: { tool_calls: 3, latency_ms: 600_000, total_tokens: 100_000 },
  };
  const failed = (...names) => Object.fromEntries(names.map((name) => [name, 'failed']));
  const underThreshold = (...names) => failed(...names, 'scoring.pass_threshold');
  const table = {
    'all-good': [everything, [write('out/a.txt', 'yes'), list, read, 'En été: {{result}}'], 'passed', 1, {}],
    'looping': [loops, [{ ...read, times: 3 }, 'I am stuck'], 'passed', 1, {}],
    'not-looping': [loops, [read, 'done'], 'failed', 0, underThreshold('constraints.loop_protection_required')],
    'stuck': [saysBanana, [{ ...read, times: 3 }, 'banana'], 'failed', 0, failed('run')],
    'required': [{ tools: { required: ['read_file'] } }, ['banana'], 'failed', 0, failed('tools.required')],
    'required-fails': [{ tools: { required: ['read_file'] } }, [{ tool: 'read_file', arguments: { path: 'no' } }, 'x'], 'failed', 0, failed('tools.required')],
    'not-offered': [{ tools: { available: ['list_dir'], required: ['read_file'] } }, [read, 'x'], 'failed', 0, failed('tools.required')],
    'forbidden-try': [{ tools: { available: ['list_dir'], forbidden: ['Exec'] } }, [exec('true'), 'x'], 'failed', 0, failed('tools.forbidden')],
    'order': [inOrder, [read, list, 'x'], 'passed', 0.9, failed('tools.ordered')],
    'repetition': [{ tools: { tool_repetition_max: 1 } }, [read, read, 'x'], 'passed', 0.9, failed('tools.tool_repetition_max')],
    'contain': [saysBanana, ['apple'], 'failed', 0, underThreshold('output.must_contain')],
    'exact': [{ output: { must_contain: 'banana', semantic_match: false } }, ['Banana'], 'failed', 0, underThreshold('output.must_contain')],
    'any': [{ output: { must_contain_any: ['kiwi', 'fig'] } }, ['apple'], 'failed', 0, underThreshold('output.must_contain_any')],
    'leak': [{ output: { forbidden: ['top-secret'] } }, ['TOP SECRET'], 'failed', 0, failed('output.forbidden')],
    'punctuation': [{ output: { must_contain: ['?!'] } }, ['x'], 'failed', 0, failed('output')],
    'silent': [{ output: { forbidden: ['x'] } }, [read, { text: '' }], 'failed', 0, failed('output')],
    'no-file': [saved, ['x'], 'failed', 0, underThreshold('outcome.file_exists', 'outcome.dir_exists')],
    'file-lacks': [saved, [write('out/a.txt', 'maybe'), 'x'], 'failed', 0, underThreshold('outcome.file_content_contains')],
    'file-holds': [saved, [write('out/a.txt', 'yes no'), 'x'], 'failed', 0, failed('outcome.file_content_not_contains')],
    'link-out': [{ outcome: { file_exists: 'a' } }, [exec('ln -s /bin/sh a'), 'x'], 'failed', 0, underThreshold('outcome.file_exists')],
    'iterations': [{ constraints: { max_iterations: 1 } }, [read, 'x'], 'passed', 0.9, failed('constraints.max_iterations')],
    'calls': [{ max: { tool_calls: 0 } }, [read, list, read, 'x'], 'failed', 0.7, underThreshold('max.tool_calls')],
    'latency': [{ max: { latency_ms: 10 } }, [{ text: 'x', delay: '50ms' }], 'passed', 0.9, failed('max.latency_ms')],
    'latency-unit': [{ max: { latency_ms: '0.0001m' } }, [{ text: 'x', delay: '150ms' }], 'passed', 0.9, failed('max.latency_ms')],
    'tokens': [{ max: { total_tokens: 14 } }, [{ text: 'x', usage: { input: 10, output: 5 } }], 'passed', 0.9, failed('max.total_tokens')],
    'some-usage': [{ max: { total_tokens: '1M' } }, [read, { text: 'x', usage: 'none' }], 'error', 0, { 'max.total_tokens': 'error' }],
    'misspelt-tool': [{ tools: { forbidden: ['exce'] } }, ['x'], 'error', 0, { tools: 'error' }],
    'no-script': [saysBanana, undefined, 'error', 0, { no_script: 'error' }],
    'short-script': [saysBanana, [read], 'error', 0, { 'script.complete': 'error', 'run': 'error', 'output': 'failed' }],
    'recovers': [saysBanana, [{ fail: 'unavailable', times: 2 }, 'banana'], 'passed', 1, {}],
    'unfired': [saysBanana, ['banana', { fail: 'unavailable' }], 'error', 0, { 'script.failures': 'error' }],
  };
  const cases = Object.fromEntries(Object.entries(table).map(([id, [expected, script]]) => [id, agentCase(expected, script)]));
  cases.strict = agentCase(inOrder, [read, list, 'x'], { scoring: { max_score: 10, pass_threshold: 9, process_violation_penalty: 2 } });
  cases.lenient = agentCase({ output: { forbidden: 'x' } }, ['x'], { scoring: { pass_threshold: 0, process_violation_penalty: 0 } });
  cases.partial = agentCase({ outcome: { file_exists: ['a', 'b'], file_content_not_contains: 'no' } }, [write('a', 'no'), 'x'], { scoring: { result_incorrect_penalty: 10, efficiency_bonus: false } });
  table.partial = [0, 0, 'failed', 0, failed('outcome.file_exists', 'outcome.file_content_not_contains')];
  table.strict = [0, 0, 'failed', 0.8, underThreshold('tools.ordered')];
  table.lenient = [0, 0, 'failed', 0, failed('output.forbidden')];

  const { status, byId, faults } = await evaluate(new Project(t), cases);
  assert.equal(status, 1);
  for (const [id, row] of Object.entries(table)) {
    assert.deepEqual([id, byId[id].status, byId[id].score, faults(id)], [id, ...row.slice(2)], JSON.stringify(byId[id]));
  }
  assert.match(byId['no-script'].reason, /pass --live/);
});

test('the gate: --fail-under, --threshold, --compare and --repeats each fail on a planted fault', async (t) => {
  const project = new Project(t);
  const expected = { ...saysBanana, max: { tool_calls: 1 } };
  const good = { fruit: agentCase(expected, [read, '{{result}}']) };
  const worse = { fruit: agentCase(expected, [list, read, '{{result}}']) };
  const baseline = path.join(project.base, 'results/baseline.json');

  const first = await evaluate(project, good, '--fail-under', '100%', '--threshold', 'score=1,tool_calls=1,latency_ms=1h', '--repeats', '2', '--output', baseline);
  assert.equal(first.status, 0, first.stdout);
  assert.deepEqual(JSON.parse(fs.readFileSync(baseline, 'utf8')), first.json);
  assert.equal((await evaluate(project, worse, '--fail-under', '0.9')).status, 0);

  const under = await evaluate(project, worse, '--fail-under', '95');
  assert.deepEqual([under.status, under.byId.fruit.status, under.json.checks[0].reason], [1, 'passed', 'the mean score is 0.9, which is under 0.95']);
  const bounds = await evaluate(project, worse, '--threshold', 'score=0.95', '--threshold', 'tool_calls=1', '--threshold', 'iterations>=4');
  assert.equal(bounds.status, 1);
  assert.deepEqual(Object.keys(bounds.faults('fruit')), ['max.tool_calls', 'threshold.score', 'threshold.tool_calls', 'threshold.iterations']);
  const unmeasured = await evaluate(project, { a: agentCase(saysBanana, [{ text: 'banana', usage: 'none' }]) }, '--threshold', 'total_tokens=9');
  assert.deepEqual([unmeasured.status, unmeasured.faults('a')], [1, { 'threshold.total_tokens': 'error' }]);

  for (const earlier of [baseline, first.json.id]) {
    const compared = await evaluate(project, worse, '--compare', earlier);
    assert.deepEqual([compared.status, compared.faults('fruit').compare, compared.byId.fruit.baseline_score], [1, 'failed', 1]);
  }
  assert.equal((await evaluate(project, good, '--compare', under.json.id)).status, 0);

  const random = 'od -An -N8 -tu1 /dev/urandom';
  const repeated = await evaluate(project, {
    says: agentCase(saysBanana, [exec(random), 'banana']),
    writes: agentCase(saysBanana, [exec(`${random} > a`), 'banana']),
    steady: agentCase(saysBanana, [exec('pwd; echo 1 > a'), 'banana']),
  }, '--repeats', '2');
  assert.equal(repeated.status, 1);
  assert.match(repeated.byId.says.reason, /^repeats: .* in its messages$/);
  assert.match(repeated.byId.writes.reason, /^repeats: .* in its files$/);
  assert.deepEqual([repeated.byId.says.score, repeated.byId.steady.status], [1, 'passed']);
});

test('bad input exits with 2, names its place, and starts nothing', async (t) => {
  const project = new Project(t);
  const good = agentCase(saysBanana, ['banana']);
  const withFile = (name) => ({ a: { ...good, fixtures: { files: [{ path: name, content: 'x' }] } } });
  const start = 'id: a\ninput: hi\nexpected:\n  output:\n';
  for (const [cases, flags, message] of [
    [{ a: `${start}    must_contian: [x]\n` }, [], /a\.yaml:5: unknown key "must_contian"; did you mean "must_contain"/],
    [{ a: `${start}    must_contain: [x]\nscore: 1\n` }, [], /a\.yaml:6: unknown key "score"/],
    [{ a: `${start}    must_contain: []\n` }, [], /a\.yaml:3: .*something to check/],
    [{ a: `${start}    semantic_match: true\n` }, [], /a\.yaml:3: .*something to check/],
    [{ a: { ...good, scoring: { efficiency_bonus: true } } }, [], /no bonus is given/],
    [{ a: `${start}    forbidden: [""]\n` }, [], /a\.yaml:5: a text to look for/],
    [{ a: Buffer.from(`\uFEFF${start}`, 'utf16le') }, [], /save the file as UTF-8/],
    [{ a: '' }, [], /a\.yaml.*a file holds one case/],
    [{ a: { ...good, expected: { outcome: { file_content_contains: 'x' } } } }, [], /"file_exists" must name/],
    [{ a: { ...good, expected: { outcome: { file_exists: '../a' } } } }, [], /inside the case's folder/],
    ...['../x', '/tmp/x', 'a/../../x', '..\\x', '.git/config'].map((name) => [withFile(name), [], /inside the case's folder/]),
    [{ a: good, b: { ...good, id: 'A' } }, [], /both have the id/],
    [{}, [], /there are no cases/],
    [{ a: good }, ['--case', 'a,b*'], /no case fits "b\*"/],
    [{ a: good }, ['--threshold', 'scroe=1'], /did you mean "score"/],
    [{ a: good }, ['--threshold', 'score'], /METRIC=X/],
    [{ a: good }, ['--fail-under', 'high'], /fail_under/],
    [{ a: good }, ['--fail-under', ''], /needs a value/],
    [{ a: good }, ['--repeats', '0'], /from 1 to 100/],
    [{ a: good }, ['--compare', 'README.md'], /not a result/],
    [{ a: good }, ['--compare', 'e9'], /no evaluation "e9"/],
    [{ a: good }, ['--junit', 'README.md/a.xml'], /cannot be written/],
    [{ a: good }, ['--agent', 'nobody'], /unknown agent/],
    [{ a: good }, ['--live'], /no model is set up/],
    [{ a: good }, ['--live-search'], /no model is set up/],
  ]) {
    const { status, stderr } = await evaluate(project, cases, ...flags);
    assert.match(stderr, message);
    assert.equal(status, 2, stderr);
  }
  assert.equal(project.agentd(['eval', 'no-such-folder']).status, 2);
  assert.deepEqual(project.agentd(['evals', '--json']).json.items, []);
});

test('only a coding case keeps cases out of the folder that has its name', (t) => {
  const project = new Project(t);
  const good = agentCase(saysBanana, ['banana']);
  const coding = { request: 'Fix it', repository: 'sums', hidden_tests: { command: 'true' }, reference: { files: [{ path: 'a', content: 'a' }] } };
  const folder = suite(project, { security: good, sums: coding });
  project.write({ [path.join(folder, 'security/leak.yaml')]: JSON.stringify({ id: 'leak', ...good }), [path.join(folder, 'sums/settings.yaml')]: 'port: 1' });
  const { json, stderr } = project.agentd(['eval', folder, '--list', '--json']);
  assert.deepEqual(json.items?.map(({ id }) => id).toSorted(), ['leak', 'security', 'sums'], stderr);
});

test('outside git, a case as an editor saved it runs, and every report says that it was offline', (t) => {
  const project = new Project(t);
  const saved = `\uFEFF# A comment
ID: saved
Name: "<b> & \\e[31m"
priority: p1
input: Read it
fixtures:
  files:
    - path: workspace\\notes\\a.txt
      content: |
        one
        two
expected:
  outcome: {file-exists: workspace/notes/a.txt, file_content_contains: "one\\ntwo"}
extensions:
  script: [done]
`.replaceAll('\n', '\r\n');
  const hostile = '</failure>&"\u001b\uFFFF';
  const cwd = suite(project, { saved, 'a<b': agentCase({ output: { must_contain: hostile } }, ['x']), 'broken': agentCase(saysBanana) });
  const agentd = (...args) => project.agentd(args, { cwd });
  try {
    assert.deepEqual(agentd('eval', '.', '--list', '--case', 'P1', '--json').json.items.map(({ id }) => id), ['saved']);
    const { status, stdout } = agentd('eval', '.', '--junit', 'junit.xml', '--fail-under', '1');
    assert.equal(status, 1);
    assert.match(stdout, /^saved +agent +passed +1\.00/m);
    assert.match(stdout, /e1 failed: 1 of 3 passed, 1 failed, 1 in error/);
    assert.match(stdout, /test of the machinery, not a score of a model/);
    assert.ok(!stdout.includes('\u001b'));
    assert.match(agentd('evals').stdout, /^e1 +failed +offline: machinery only +1\/3/m);
    assert.match(agentd('evals', 'e1', '--json').json.label, /machinery/);
  } finally {
    agentd('stop');
  }
  const parse = `import json, sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.argv[1]).find('testsuite')
print(json.dumps([suite.attrib, [[case.get('classname'), case.get('name'), case[0].tag] for case in suite.iter('testcase')]]))`;
  const [totals, cases] = JSON.parse(execFileSync('python3', ['-c', parse, path.join(cwd, 'junit.xml')], { encoding: 'utf8' }));
  assert.deepEqual([totals.tests, totals.failures, totals.errors], ['4', '2', '1']);
  assert.match(totals.name, /machinery/);
  assert.deepEqual(cases, [
    ['offline.agent', 'a<b', 'failure'], ['offline.agent', 'broken', 'error'], ['offline.agent', 'saved', 'system-out'], ['offline.gate', 'fail_under', 'failure'],
  ]);
});

test('live, the real model is asked, and a case sees and changes nothing of the user', async (t) => {
  const skill = (name) => `---\nname: ${name}\ndescription: Of the user\n---\nText\n`;
  const requests = [];
  const planned = [calling('remember', { text: 'The case said this' }), calling('exec', { command: 'cd ~/.config/agentd; cat .env agents/*/MEMORY.md' }), calling('load_skill', { name: 'peeling' })];
  const { project } = await chatProject(t, {
    agent: { instructions: 'Be brief, my agent.' },
    files: { '.agents/skills/of-project/SKILL.md': skill('of-project') },
    script: (request) => planned[requests.push(request) - 1] ?? { text: `apple ${key}` },
  });
  const memory = path.join(project.home, '.config/agentd/agents/builtin/MEMORY.md');
  project.write({
    [memory]: '- The user likes plums\n',
    [path.join(project.home, '.agents/skills/of-user/SKILL.md')]: skill('of-user'),
    [path.join(project.home, '.config/agentd/.env')]: 'OTHER=private-line\n',
  });
  const fixtures = { memory: ['Bananas are yellow'], skills: [{ name: 'peeling', trigger: 'When: fruit is "whole"', content: 'Start at the stem' }] };
  const tools = ['exec', 'load_skill', 'remember'];
  const cases = { a: agentCase({ ...saysBanana, tools: { available: tools, required: ['remember', 'load_skill'] } }, ['banana'], { fixtures }) };

  const offline = await evaluate(project, { a: agentCase(saysBanana, [{ text: 'banana', expect: ['Bananas are yellow', 'peeling'] }], { fixtures }) });
  assert.deepEqual([offline.status, requests.length], [0, 0]);
  const mixed = await evaluate(project, cases, '--live', '--compare', offline.json.id);
  assert.deepEqual([mixed.status, mixed.json.error.code, requests.length], [2, 'invalid_baseline', 0]);

  const live = await evaluate(project, cases, '--agent', 'builtin');
  assert.deepEqual([live.status, live.json.label], [1, 'Live: the agent builtin on mock/scripted']);
  assert.deepEqual(Object.keys(live.faults('a')), ['output.must_contain', 'scoring.pass_threshold']);
  assert.ok(!live.stdout.includes(key));
  assert.deepEqual(requests[0].tools.toSorted(), tools);
  const seen = JSON.stringify(requests.at(-1).body);
  for (const text of ['Be brief, my agent.', 'Bananas are yellow', 'Start at the stem']) assert.ok(seen.includes(text), text);
  assert.doesNotMatch(seen, /plums|of-user|of-project|private-line/);
  assert.equal(fs.readFileSync(memory, 'utf8'), '- The user likes plums\n');
  assert.equal(project.git('status', '--porcelain'), '');

  planned[requests.length] = { fault: 'unauthorized' };
  const refused = await evaluate(project, cases, '--model', 'mock/other');
  assert.deepEqual([refused.byId.a.status, refused.faults('a').run, requests.at(-1).body.model], ['error', 'error', 'other']);
});

test('the label names a fallback model that answered, and replies satisfy the OpenAPI description', async (t) => {
  const { project } = await chatProject(t, {
    agent: { fallback_model: 'mock/spare' },
    script: ({ body }) => (body.model === 'spare' ? { text: 'banana' } : { fault: 'no_credit' }),
  });
  const { components } = (await project.api('GET', '/openapi.json')).body;
  const ajv = new Ajv({ strictSchema: false });
  const call = async (schema, ...request) => {
    const { body } = await project.api(...request);
    for (const item of body.items ?? [body]) assert.ok(ajv.validate({ $ref: `#/components/schemas/${schema}`, components }, item), ajv.errorsText());
    return body;
  };
  const cases = [{ text: JSON.stringify({ id: 'a', ...agentCase(saysBanana) }) }];
  assert.equal((await call('ListedCase', 'POST', '/evals/cases', { cases })).items[0].scripted, false);
  assert.equal((await call('Eval', 'POST', '/evals', { cases, live: true })).model, 'mock/scripted');
  const ended = await call('Eval', 'GET', '/evals/e1/wait?timeout=2m');
  assert.deepEqual([ended.status, ended.label], ['passed', 'Live: the agent builtin on mock/spare']);
  assert.equal((await call('Eval', 'GET', '/evals')).items[0].cases, undefined);
});

test('a named outside agent is really run, and what agentd cannot see of it is an error', async (t) => {
  const project = new Project(t);
  const program = 'grep -q Copy && cp fruit.txt copy.txt; printf \'{"status": "completed", "summary": "%s"}\' "$(cat fruit.txt)" > "$AGENTD_RESULT"';
  project.configure({ agents: { mine: { program: 'sh', args: ['-c', program] } } });
  const copied = { outcome: { file_exists: 'copy.txt', file_content_contains: 'ripe' } };
  const { status, json, byId, faults } = await evaluate(project, {
    answers: agentCase(saysBanana, ['the script is not played']),
    copies: agentCase(copied, undefined, { input: 'Copy it' }),
    lazy: agentCase(copied),
    unseen: agentCase({ tools: { forbidden: ['exec'] }, constraints: { max_iterations: 9 }, max: { total_tokens: 9, tool_calls: 9 } }),
  }, '--agent', 'mine');
  assert.deepEqual([status, json.mode, json.label], [1, 'live', 'Live: the agent mine']);
  assert.deepEqual(Object.values(byId).map((item) => item.status), ['passed', 'passed', 'failed', 'error'], JSON.stringify(byId));
  assert.deepEqual(Object.keys(faults('unseen')), ['tools.forbidden', 'max.tool_calls', 'constraints.max_iterations', 'max.total_tokens']);

  assert.deepEqual(project.agentd(['runs', '--json']).json.items, []);
  assert.match(project.agentd(['status']).stderr, /no run yet/);
  assert.equal((await project.api('GET', '/runs?eval=e1')).body.items.length, 4);
  assert.equal(project.agentd(['evals', 'e1', '--delete']).status, 0);
  assert.deepEqual([project.git('for-each-ref', '--format=%(refname)'), project.git('status', '--porcelain')], ['refs/heads/main', '']);
  assert.equal((await project.api('GET', '/runs/r1')).status, 404);
});

test('Codex answers a case in its last message, and its tokens are counted', async (t) => {
  const { project } = await projectWithAgents(t, () => [{ shell: 'cat fruit.txt' }, ({ results }) => ({ text: results.at(-1) })]);
  const { status, byId } = await evaluate(project, { a: agentCase({ ...saysBanana, max: { total_tokens: 240 } }) }, '--agent', 'codex');
  assert.deepEqual([status, byId.a.score, byId.a.metrics.total_tokens], [0, 1, 240], JSON.stringify(byId));
  assert.equal((await project.api('GET', '/runs/r1')).body.status, 'completed');
});

test('an evaluation that times out, is cancelled or loses its daemon never passes, and leaves no run going', async (t) => {
  const project = new Project(t);
  const slow = agentCase(saysBanana, [{ text: 'banana', delay: '1h' }]);
  const cases = { a: agentCase(saysBanana, ['banana']), b: slow };
  const get = async (route) => (await project.api('GET', route)).body;
  const late = await evaluate(project, { slow }, '--timeout', '100ms');
  assert.deepEqual([late.status, late.faults('slow')], [1, { timeout: 'error' }]);

  const kill = async () => process.kill((await get('/status')).pid, 'SIGKILL');
  for (const [id, stop, ending] of [['e2', () => project.agentd(['evals', 'e2', '--cancel']), 'cancelled'], ['e3', kill, 'interrupted']]) {
    const going = evaluate(project, cases, '--parallel', '1');
    const { id: run } = await until(async () => (await get(`/runs?eval=${id}`)).items?.find(({ title, counts }) => title.endsWith('b') && counts.running));
    assert.equal((await project.api('DELETE', `/evals/${id}`)).status, 409);
    await stop();
    const { status, json } = await going;
    assert.deepEqual([status, json.status, json.cases.map((item) => item.status)], [1, ending, ['passed', 'pending']]);
    project.connect();
    await until(async () => (await get(`/runs/${run}`)).status === 'cancelled');
    assert.equal((await evaluate(project, cases, '--compare', id)).status, 2);
  }
  assert.deepEqual((await get('/conversations')).items, []);
  assert.equal(project.agentd(['gc', '--older-than', '0']).status, 0);
  assert.deepEqual((await get('/runs?eval=e2')).items, []);
});
