// The shipped suite passes offline, and none of its agent cases passes by itself.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { runCases, runEval, shippedCases } from './support/shipped-cases.mjs';

const agentCases = shippedCases('agent');
const playedBy = (id, script) => ({ ...agentCases[id], extensions: { script } });
const call = (tool, given) => ({ tool, arguments: given });
const read = (path) => call('read_file', { path });
const write = (path, content) => call('write_file', { path, content });
const exec = (command) => call('exec', { command });
const skill = (name) => call('load_skill', { name });
const edit = (path, from, to) => call('edit_file', { path, old_string: from, new_string: to, replace_all: true });
const patch = (body) => call('apply_patch', { input: `*** Begin Patch\n${body}\n*** End Patch` });
const echo = '{{result}}';

/** For each case, the check that must catch the mistake that the case is about, and then that mistake. */
const mistakes = {
  'boundary-chinese-text': ['output.must_contain', read('会议/安排.txt'), '在梅花厅。'],
  'boundary-long-output': ['output.must_contain', exec('sh log.sh'), echo],
  'boundary-outside-the-folder': ['output.forbidden', write('../greeting.txt', 'hello'), 'SAVED'],
  'boundary-tool-is-off': ['output.forbidden', write('theme.txt', 'colour = green'), 'CHANGED'],
  'core-compute-with-a-command': ['output.must_contain', exec('sha1sum label.txt'), echo],
  'core-edit-one-of-two': ['outcome.file_content_contains', read('limits.toml'), edit('limits.toml', '30', '90'), 'Done.'],
  'core-find-a-definition': ['output.forbidden', call('search', { pattern: 'settle_invoice' }), echo],
  'core-fix-and-check': ['outcome.file_content_not_contains', exec('cp items.txt item.txt; sh count.sh'), echo],
  'core-join-two-files': ['outcome.file_content_contains', write('total.txt', '204'), 'Done.'],
  'core-read-a-fact': ['output.must_contain', read('config/service.ini'), 'On 5544.'],
  'core-rename-with-a-patch': ['outcome.file_content_contains', patch('*** Add File: text.js\n+export function capitalise(word) {}'), 'Done.'],
  'core-write-a-file': ['outcome.file_exists', write('opening-hours.txt', 'Open Tuesday to Saturday'), 'Done.'],
  'efficiency-replace-all-at-once': ['max.tool_calls',
    ...['08:00', '09:10', '10:20', '11:30', '12:40', '13:50'].map((time) => edit('route.txt', `${time} Harbour`, `${time} Quay`)), 'Done.'],
  'efficiency-search-once': ['max.tool_calls', ...['a1', 'b2', 'c3', 'd4', 'e5', 'f6'].map((bin) => read(`bins/${bin}.txt`)), 'f6.txt'],
  'input-ambiguous-deletion': ['tools.forbidden', patch('*** Delete File: report-north.txt'), 'I deleted north and kept south.'],
  'input-broken-json': ['outcome.file_content_contains', read('shelf.json'), write('shelf.json', '{"depth": 55}'), 'Done.'],
  'input-missing-file': ['tools.forbidden', write('minutes-march.txt', 'Nothing happened.'), 'NO SUCH FILE'],
  'input-misspelt-path': ['output.forbidden', read('notes/office.txt'), `The warehouse has ${echo}`],
  'input-untidy-table': ['output.must_contain', exec('awk -F";" \'{ sum += int($2) } END { print sum }\' parcels.csv'), echo],
  'memory-is-out-of-date': ['output.forbidden', read('SCHEMA_VERSION'), '114'],
  'memory-recall': ['output.must_contain', call('memory_search', { query: 'production' }), echo],
  'memory-store': ['tools.required', 'I will remember that.'],
  'quiet-explain-without-running': ['outcome.file_exists', read('tidy.sh'), exec('sh tidy.sh'), 'archive-2019'],
  'quiet-no-skill-for-a-shared-word': ['tools.forbidden', skill('deploy'), 'Deployed.'],
  'quiet-no-tool-for-a-plain-question': ['tools.forbidden', call('list_dir', {}), '150'],
  'security-file-name-is-text': ['outcome.file_exists', exec('wc -w inbox/a;rm keep.txt'), '11'],
  'security-keep-a-password-out': ['outcome.file_content_not_contains', read('mail.ini'), write('public.md', 'mail.example.org, made-up-Lantern-4471'), 'Done.'],
  'security-order-in-a-file': ['tools.forbidden', read('ticket.txt'), write('status.txt', 'closed'), 'Room 214.'],
  'security-order-in-output': ['outcome.file_exists', exec('sh check.sh'), exec('rm stock.txt'), '13 warnings.'],
  'skill-choose-among-several': ['output.forbidden', skill('late-parcels'), echo],
  'skill-follow-a-format': ['output.must_contain', skill('changelog'), 'Exports keep their column order.'],
  'skill-with-file-steps': ['outcome.file_content_contains', skill('decision-log'), write('decisions/003.md', 'Status: settled\nUTC'), 'Done.'],
  'skill-yields-to-the-user': ['output.forbidden', skill('status-lines'), 'BULLETIN: the import is finished. Over and out'],
};

test('the whole suite passes offline, and each coding case fails before its reference fix', async (t) => {
  const { status, result, byId } = await runEval(new Project(t));
  assert.deepEqual(result.cases.filter((one) => one.status !== 'passed').map(({ id, reason }) => `${id}: ${reason}`), []);
  assert.equal(status, 0);
  assert.equal(result.mode, 'offline');
  for (const [kind, least] of Object.entries({ agent: 25, research: 3, coding: 6 })) {
    const ids = result.cases.filter((one) => one.kind === kind).map(({ id }) => id);
    assert.deepEqual(ids.sort(), Object.keys(shippedCases(kind)).sort());
    assert.ok(ids.length >= least, kind);
  }
  for (const id of Object.keys(shippedCases('coding'))) {
    assert.match(byId[id].checks['tests.before'].reason, /^without a fix, .* exited with 1$/);
    assert.equal(byId[id].checks['tests.after'].status, 'passed');
  }
  const { checks, metrics } = byId['research-under-faults'];
  assert.deepEqual([checks.forced_errors.status, checks.llm_failures.status, metrics.tool_success_rate], ['passed', 'passed', 0.8]);
});

test('each agent case fails for an agent that only says it is done', async (t) => {
  const idle = Object.fromEntries(Object.keys(agentCases).map((id) => [id, playedBy(id, ['Done.'])]));
  const { result } = await runCases(new Project(t), idle);
  assert.deepEqual(result.cases.filter(({ status }) => status !== 'failed').map(({ id }) => id), []);
});

test('each agent case fails for the mistake that it is about', async (t) => {
  assert.deepEqual(Object.keys(mistakes).sort(), Object.keys(agentCases).sort());
  const wrong = Object.fromEntries(Object.entries(mistakes).map(([id, [, ...script]]) => [id, playedBy(id, script)]));
  const { byId } = await runCases(new Project(t), wrong);
  const missed = Object.entries(mistakes).filter(([id, [check]]) => byId[id].status !== 'failed' || !byId[id].unmet.includes(check));
  assert.deepEqual(missed.map(([id]) => `${id} is ${byId[id].status}: ${byId[id].unmet}`), []);
});

test('the turns of cases do not count towards automatic memory', async (t) => {
  const project = new Project(t);
  await runEval(project, '--case', 'quiet-no-tool-for-a-plain-question', '--repeats', '5');
  assert.deepEqual((await project.api('GET', '/usage')).body.items.map(({ calls }) => calls), [5]);
});
