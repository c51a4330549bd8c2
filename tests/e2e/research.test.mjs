// A research run from its question to its report. Only the models and the search services are scripted.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { calls } from './support/asking.mjs';
import { Cast } from './support/cast.mjs';
import { killDaemon } from './support/crashes.mjs';
import { everythingFile } from './support/mcp-servers.mjs';
import { startModel } from './support/mock-model.mjs';
import { Project, until } from './support/project.mjs';
import { done, useRealAgents } from './support/real-agents.mjs';
import {
  badDraft, draftOf, enough, goodDraft, pages, planOf, planning, question, researchProject, researchScript, runResearch, search, searchTask, searching,
  startResearchServices, wanting, writing,
} from './support/research.mjs';
import { byTask, exits, filesAt, reporting, taskOf } from './support/runs.mjs';
import { eventsOf, get, historyOf } from './support/supervision.mjs';

const teaDraft = draftOf('Tea costs three dollars [E1].');
const teaOnly = { planner: planning(searchTask('tea', 'tavily')), writer: writing(teaDraft) };
const oneRound = ['--yes', '--max-iterations', '1'];

async function saying(project, status, ...args) {
  const result = await project.start(args).done;
  assert.equal(result.status, status, result.stdout + result.stderr);
  return result.stdout;
}

const runAfter = async (project, status, ...args) => JSON.parse(await saying(project, status, ...args, '--json'));
const evidenceOf = async (project) => (await get(project, '/runs/r1/evidence')).items;
const refusals = async (project) => (await eventsOf(project, 'decision.refused')).map(({ data }) => data.summary);

test('two rounds lead to a report that is sent back until its citations hold', async (t) => {
  let release;
  const coffeeIsStored = new Promise((resolve) => (release = resolve));
  const { project, research, prompts, services } = await researchProject(t, {
    results: async (source, query) => (query === 'tea prices' ? coffeeIsStored.then(() => pages[query]) : pages[query]),
  });
  project.connect();
  const researching = research('--yes');
  await until(async () => (await project.api('GET', '/runs/r1/searches')).body.items?.length === 1);
  release();
  const { status, run, stderr } = await researching;
  assert.equal(status, 0, stderr);
  assert.deepEqual(byTask(run, 'attempts'), { planner: 1, tea: 1, coffee: 1, 'assess-1': 1, cocoa: 1, 'assess-2': 1, writer: 2 });
  assert.deepEqual(run.gates.verify_complete, { status: 'passed', basis: 'observed', reason: 'the citation check passed on the present tree', waived: false });
  assert.deepEqual(services.requests.map(({ source }) => source).sort(), ['arxiv', 'searxng', 'tavily']);
  assert.match(stderr, /tea: "tea prices" on tavily: 2 results/);

  await t.test('evidence is numbered by task and not by arrival, without duplicates', async () => {
    assert.deepEqual((await get(project, '/runs/r1/searches')).items.map((made) => made.task_id), ['coffee', 'tea', 'cocoa']);
    assert.deepEqual((await evidenceOf(project)).map(({ id, domain, query, date, score }) => [id, domain, query, date, score]), [
      ['E1', 'tea.example', 'tea prices', '2025-03-01', 0.9],
      ['E2', 'harvest.example', 'tea prices', '2025-02-01', 0.5],
      ['E3', 'coffee.example', 'coffee prices', '2025-04-01', 0.8],
      ['E4', 'arxiv.org', 'cocoa prices', '2025-01-02', null],
    ]);
    const { items, next_cursor } = await get(project, '/runs/r1/evidence?limit=2&cursor=1');
    assert.deepEqual([items.map(({ id }) => id), next_cursor], [['E2', 'E3'], '3']);
  });

  await t.test('the assessment is shown the evidence, and the writer each problem', () => {
    assert.match(prompts['assess-1'][0], /\[E3\] Coffee at a record \(coffee\.example, 2025-04-01\)\n {4}Coffee reached eight dollars/);
    assert.doesNotMatch(prompts['assess-1'][0], /Cocoa prices doubled/);
    const feedback = prompts.writer[1].split('## Feedback')[1];
    for (const problem of ['cost two dollars at auction', 'Coffee costs eight dollars', 'E9']) assert.ok(feedback.includes(problem), feedback);
  });

  await t.test('the report is the draft with references, in each format', async () => {
    const markdown = await saying(project, 0, 'report');
    assert.ok(markdown.startsWith(goodDraft));
    assert.match(markdown.slice(goodDraft.length), /References[^]*E1[^]*E3[^]*E4/);
    assert.deepEqual(filesAt(project, run.tip), ['draft.md', 'report.md']);
    assert.equal(project.git('show', `${run.tip}:report.md`), markdown.trimEnd());
    assert.deepEqual(JSON.parse(await saying(project, 0, 'report', '--format', 'JSON')).check.cited, ['E1', 'E3', 'E4']);
    assert.equal(project.git('status', '--porcelain'), '');
    assert.equal(await saying(project, 0, 'report', '-o', '-'), markdown);
    await saying(project, 2, 'report', '-o', '.');
    await saying(project, 0, 'report', '-o', 'out/prices.html');
    assert.match(project.read('out/prices.html'), /^<!doctype html>/i);
  });

  await t.test('the replies are as the OpenAPI description says', async () => {
    const { paths, components } = await get(project, '/openapi.json');
    const ajv = new Ajv({ strictSchema: false });
    for (const route of ['/research/sources', '/runs/{run}/research', '/runs/{run}/evidence', '/runs/{run}/searches']) {
      const { schema } = paths[route].get.responses[200].content['application/json'];
      assert.ok(ajv.validate({ ...schema, components }, await get(project, route.replace('{run}', 'r1'))), `${route}: ${ajv.errorsText()}`);
    }
    const { rounds, iteration, verified } = await get(project, '/runs/r1/research');
    assert.deepEqual([iteration, verified], [2, true]);
    assert.deepEqual(rounds.map(({ tasks, assessment }) => [tasks, assessment.enough]), [[['tea', 'coffee'], false], [['cocoa'], true]]);
  });

  await t.test('a retry runs what follows again, and adds no task or search', async () => {
    const again = await runAfter(project, 0, 'retry', 'r1/cocoa');
    assert.deepEqual(byTask(again, 'attempts'), { ...byTask(run, 'attempts'), cocoa: 2, 'assess-2': 2, writer: taskOf(again, 'writer').attempts });
    assert.equal(again.tree, run.tree);
    assert.match(again.warnings.join(), /assess-2 ran again/);
    assert.equal(services.requests.length, 3);
  });
});

test('a greeting is answered at once, outside a repository too', async (t) => {
  const { project, services } = await researchProject(t, { parts: { planner: [{ text: 'Hello. What shall I look up?' }] } });
  const cwd = path.join(project.base, 'plain');
  fs.mkdirSync(cwd);
  const { status, stdout, stderr } = await project.start(['research', 'hello', '-o', 'report.md'], { cwd }).done;
  project.agentd(['stop'], { cwd });
  assert.deepEqual([status, stdout], [0, 'Hello. What shall I look up?\n'], stderr);
  assert.match(stderr, /there is no report to write[^]*nothing to research/);
  assert.deepEqual([services.requests, fs.readdirSync(cwd)], [[], []]);
});

test('a plan waits for feedback and an edit, which binds the Researchers', async (t) => {
  const bad = (change) => calls('propose_plan', planOf({ ...searchTask('tea', 'tavily'), ...change }));
  const { project, services, prompts } = await researchProject(t, {
    parts: {
      ...teaOnly,
      planner: (prompt) => (prompt.includes('Only tea') ? teaOnly.planner
        : [bad({ sources: ['brave'] }), bad({ queries: [] }), bad({ id: 'writer' }), bad({ command: 'true' }), ...planning(searchTask('coffee', 'tavily'))]),
      tea: [search('tavily', 'tea prices'), search('SearXNG', 'tea prices'), ({ results }) => ({ text: results[0] })],
    },
  });
  const shown = await saying(project, 3, 'research', '--source', 'Tavily, searxng', question, '--max-iterations', '1');
  assert.match(shown, /coffee \(on tavily\)[^]*query: coffee prices[^]*may go to: tavily, searxng\n[^]*agentd approve r1\/A001/);
  assert.match((await refusals(project)).join('\n'), /unknown source "brave".*\n.*1 to 5 "queries"\n.*"writer" is taken.*\n.*unknown key "command"/);
  await saying(project, 0, 'deny', 'A001', '--note', 'Only tea');
  await saying(project, 3, 'wait');
  assert.equal((await project.api('GET', '/runs/r1/research/report')).body.code, 'no_report');

  const plan = (await saying(project, 0, 'plan', '--yaml')).replaceAll('tavily', 'searxng').replace('Find what tea costs', 'Find the auction price');
  assert.match(project.agentd(['approve', 'A002', '--plan', project.runFile(`${plan}verify: []\n`)]).stderr, /unknown key "verify"/);
  assert.deepEqual(services.requests, [], 'nothing is searched before the approval');
  await saying(project, 0, 'approve', 'A002', '--plan', project.runFile(plan));
  assert.ok((await saying(project, 0, 'wait')).startsWith(teaDraft));
  assert.match(prompts.tea[0], /Find the auction price/);
  assert.match(prompts.writer[0], /unknown source \\?"tavily/);
  assert.deepEqual(services.requests.map(({ source }) => source), ['searxng']);
});

test('a report that never passes fails the run, until the owner mends it', async (t) => {
  const { project, research } = await researchProject(t, { parts: { ...teaOnly, writer: writing(badDraft) } });
  project.write({ 'agentd.yaml': 'max_rounds: 1\nverify: ["true"]\n' });
  const { status, run } = await research(...oneRound, '-o', 'out.md');
  assert.deepEqual([status, byTask(run, 'attempts')], [1, { planner: 1, tea: 1, writer: 2 }]);
  assert.match(run.reason, /^verify_complete: `citation check` found \d problems \(after 1 round of rework\)/);
  assert.equal(fs.existsSync(project.path('out.md')), false);
  assert.equal(project.git('show', `${run.tip}:draft.md`), badDraft.trimEnd(), 'agentd adds no citation');
  assert.equal((await project.api('GET', '/runs/r1/research/report')).status, 409);
  assert.equal((await get(project, '/runs/r1/research')).verified, false);
  assert.equal((await project.api('POST', '/runs/r1/tasks', { id: 'more', command: 'true', allowed_paths: ['*'] })).body.code, 'run_is_planned');

  const lines = (text, mark) => text.trimEnd().split('\n').map((line) => `${mark}${line}\n`);
  const [old, mended] = [lines(badDraft, '-'), lines(teaDraft, '+')];
  const patch = `--- a/draft.md\n+++ b/draft.md\n@@ -1,${old.length} +1,${mended.length} @@\n${old.join('')}${mended.join('')}`;
  assert.equal((await project.api('POST', '/runs/r1/tasks/writer/edit', { patch })).status, 202);
  assert.ok((await saying(project, 0, 'wait')).startsWith(teaDraft));
});

test('a failed source is stated in the report', async (t) => {
  const insisting = ['prices', 'cost', 'beans', 'futures', 'exports', 'harvest'].map((word) => search('searxng', `coffee ${word}`));
  const { project, services, prompts } = await researchProject(t, {
    parts: { coffee: [...insisting, ({ results }) => ({ text: results[0] })], writer: writing(teaDraft) },
  });
  const fault = services.fail('searxng', 'format');
  const printed = await saying(project, 0, 'research', question, ...oneRound);
  assert.equal(fault.fired, 6);
  assert.match(prompts.writer[0], /"failure":\{"code"/, 'the Researcher was told');
  assert.match(printed, /Failed sources[^]*searxng[^]*coffee prices/);
});

test('with no evidence there is no report, and a retry searches again', async (t) => {
  const { project, research, services } = await researchProject(t, { parts: { ...teaOnly, 'assess-1': enough } });
  const fault = services.fail('tavily', 'key', { times: 1 });
  const { status, run } = await research('--yes');
  assert.deepEqual([status, fault.fired, byTask(run, 'status')], [1, 1, { planner: 'completed', tea: 'failed' }]);
  assert.match(run.reason, /no search found any evidence; tavily: /);
  assert.ok(!run.reason.includes(services.env.TAVILY_API_KEY));
  const printed = await saying(project, 0, 'retry', 'r1');
  assert.ok(printed.startsWith(teaDraft));
  assert.doesNotMatch(printed, /Failed sources/);
});

test('nothing is not enough, and the rounds end at --max-iterations', async (t) => {
  const { project, research } = await researchProject(t, {
    results: () => [],
    parts: { ...teaOnly, 'assess-1': [enough[0], wanting(searchTask('tea', 'arxiv'))[0], ...wanting(searchTask('cocoa', 'arxiv'))] },
  });
  const { status, run } = await research('--yes', '--max-iterations', '2');
  assert.deepEqual([status, run.reason], [1, 'cocoa failed: no search found any evidence']);
  assert.deepEqual(run.tasks.map(({ id }) => id), ['planner', 'tea', 'assess-1', 'cocoa']);
  assert.match((await refusals(project)).join('\n'), /without evidence.*\n.*"tea" is taken/);
});

test("the owner's edits pass over a Researcher and an assessment that fail", async (t) => {
  const browsing = [calls('web_search', { query: 'coffee' }), ({ results }) => ({ text: results[0] })];
  const { project, research, prompts } = await researchProject(t, { parts: { coffee: browsing, 'assess-1': [done], writer: writing(teaDraft) } });
  project.write({ 'agentd.yaml': 'max_attempts: 1\n' });
  assert.match((await research('--yes')).run.reason, /^coffee failed: it made no search/);
  assert.match(await saying(project, 0, 'logs', 'coffee'), /web_search is not among your tools/);
  assert.match((await runAfter(project, 1, 'edit', 'coffee', '--summary', 'Leave coffee out')).reason, /^assess-1 failed/);
  await runAfter(project, 0, 'edit', 'assess-1', '--summary', 'It will do');
  assert.match(prompts.writer[0], /Leave coffee out[^]*It will do/);
});

test('searches and the evidence in a prompt are bounded', async (t) => {
  const flood = { calls: Array.from({ length: 22 }, (_, n) => ({ name: 'search_sources', arguments: { source: 'tavily', query: `tea ${n}` } })) };
  const { project, research, services, prompts } = await researchProject(t, {
    results: (source, query) => [1, 2, 3, 4, 5].map((n) => ({ title: `${query}/${n}`, url: `https://tea.example/${encodeURI(query)}/${n}`, snippet: 'leaf '.repeat(300) })),
    parts: { tea: [flood, ({ results }) => ({ text: results.at(-1) })], writer: writing(teaDraft) },
  });
  assert.equal((await research(...oneRound)).status, 0);
  assert.equal(services.requests.filter(({ source }) => source === 'tavily').length, 20);
  assert.equal((await get(project, '/runs/r1/research')).evidence.length, 105);
  assert.match(prompts.writer[0], /all 20 of your searches[^]*\[E105\] coffee prices\/5[^]*Another 25 are left out/);
  assert.ok(prompts.writer[0].length < 60_000);
});

test('a research goes on after a crash or a cancel, with no search made twice', async (t) => {
  let holds = 0;
  const held = () => ((holds += 1) <= 2 ? new Promise(() => {}) : done);
  const { project, research, services } = await researchProject(t, { parts: { ...teaOnly, tea: [search('tavily', 'tea prices'), held] } });
  await research(...oneRound, '--detach');
  await until(() => holds === 1);
  await killDaemon(project);
  project.connect();
  await until(() => holds === 2);
  await project.start(['cancel', 'r1']).done;
  assert.equal((await runAfter(project, 1, 'wait')).status, 'cancelled');
  await runAfter(project, 0, 'retry', 'r1');
  assert.deepEqual(await historyOf(project, 'tea', 'status'), ['interrupted', 'cancelled', 'completed']);
  assert.equal(services.requests.length, 1);
});

test('a budget holds a research until it is raised', async (t) => {
  const { project, research, services } = await researchProject(t, { parts: teaOnly });
  const { status, run } = await research(...oneRound, '--tokens', '10');
  assert.deepEqual([status, services.requests], [3, []], run.reason);
  const [budget] = (await get(project, '/approvals')).items;
  await saying(project, 0, 'approve', budget.id, '--tokens', '1M');
  await runAfter(project, 0, 'wait');
});

test('commands play every role over an MCP source, and none can skip its part or write the references', async (t) => {
  const cast = new Cast(t);
  const { project, signals } = cast;
  const services = await startResearchServices(t);
  const notes = { server: { command: 'node', args: [everythingFile], connect_timeout: '2m' }, tool: 'echo', query_argument: 'message' };
  const config = JSON.parse(project.read(path.join(project.home, '.config/agentd/config.yaml')));
  project.configure({ ...config, web: { ...services.web, mcp_sources: { notes } } });
  fs.writeFileSync(signals.path('draft'), draftOf('It "Echo: tea prices" [E1].'));
  project.write({ 'agentd.yaml': 'max_attempts: 1\n' });
  const parts = { planner: { call: ['propose_plan', planOf(searchTask('tea', 'notes'))] } };
  const retried = (status, more) => {
    cast.script(Object.assign(parts, more));
    return exits(status, project.agentd(['retry', 'r1', '--json'])).reason;
  };
  cast.script({ ...parts, tea: { call: ['assess_evidence', { enough: true, reason: 'I know' }], say: 'Tea costs a dollar [E1].' } });
  assert.match((await runResearch(project, '--yes')).run.reason, /^tea failed: it made no search/);
  assert.match(signals.read('r1-tea.reply'), /only searches/);

  const looking = { call: ['search_sources', { source: 'notes', query: 'tea prices' }] };
  assert.match(retried(1, { tea: looking, 'assess-1': { ...looking, say: 'It will do.' } }), /^assess-1 failed: it gave no verdict/);
  assert.match(signals.read('r1-assess-1.reply'), /does not search/);
  assert.match(retried(1, { 'assess-1': { sh: reporting({ assess_evidence: { enough: true, reason: 'It will do' } }) } }), /^writer failed: it left no report/);
  const copying = `cp ${signals.path('draft')} draft.md`;
  assert.match(retried(1, { writer: { sh: `${copying}; cp draft.md report.md` } }), /^writer failed: scope violation.*report\.md/);
  retried(0, { writer: { sh: copying } });
  assert.deepEqual((await evidenceOf(project)).map(({ source, snippet }) => [source, snippet]), [['notes', 'Echo: tea prices']]);
});

for (const agent of ['codex', 'claude']) {
  test(`${agent} plans, searches, assesses and writes`, async (t) => {
    const project = new Project(t);
    const services = await startResearchServices(t);
    const { script } = researchScript({ ...teaOnly, tea: searching('tea', 'tavily'), 'assess-1': enough });
    useRealAgents(project, await startModel(t, script), { web: services.web });
    Object.assign(project.env, services.env);
    const { status, stderr } = await runResearch(project, '--yes', '--agent', agent, '-o', 'tea.md');
    assert.equal(status, 0, stderr);
    assert.ok(project.read('tea.md').startsWith(teaDraft));
  });
}

test('bad input is refused before anything is started', async (t) => {
  const { project } = await researchProject(t);
  delete project.env.TAVILY_API_KEY;
  for (const [flags, message] of [
    [['--format', 'pdf'], /md, html or json/],
    [['--max-iterations', '0'], /from 1 to 10/],
    [['--source', 'arxive'], /did you mean "arxiv"/],
    [['--source', 'tavily'], /tavily is not set up.*TAVILY_API_KEY/],
    [['-o', '.'], /name of a file/],
    [['-o', 'README.md/out.md'], /cannot be written/],
    [['--detach', '-o', 'out.md'], /agentd report/],
  ]) {
    const { status, stderr } = await project.start(['research', question, ...flags]).done;
    assert.equal(status, 2, stderr);
    assert.match(stderr, message);
  }
  assert.equal((await project.api('POST', '/research', { text: question, verify: ['true'] })).body.code, 'unknown_key');
  assert.deepEqual((await get(project, '/runs')).items, []);
  assert.equal((await get(project, '/research/sources')).items.find(({ name }) => name === 'tavily').ready, false);
});
