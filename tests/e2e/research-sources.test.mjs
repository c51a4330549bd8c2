// Each source through a real research run, and the report as a page in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { launchBrowser } from './support/browser.mjs';
import { greeting, listenPlainly, toolsNamed } from './support/mcp-servers.mjs';
import { Project, until } from './support/project.mjs';
import { done } from './support/real-agents.mjs';
import { draftOf, planning, question, researchProject, search, searchTask, writing } from './support/research.mjs';
import { searchKeys, usualResults } from './support/search-services.mjs';
import { get } from './support/supervision.mjs';

const oneRound = ['--yes', '--max-iterations', '1'];
const plainDraft = draftOf('Tea has a price [E1].');

/** `searches` gives each Researcher's [source, query] pairs. `finish` runs them, and gives what was stored by query. */
async function researching(t, searches, { draft = plainDraft, results = usualResults, config } = {}) {
  const tasks = Object.entries(searches);
  const parts = {
    planner: planning(...tasks.map(([id, [[source]]]) => searchTask(id, source))),
    ...Object.fromEntries(tasks.map(([id, pairs]) => [id, [...pairs.map((pair) => search(...pair)), done]])),
    writer: writing(draft),
  };
  const built = await researchProject(t, { parts, results, config });
  const finish = async () => {
    const { status, stderr } = await built.research(...oneRound);
    assert.equal(status, 0, stderr);
    return Object.fromEntries((await get(built.project, '/runs/r1/searches')).items.map((made) => [made.query, made]));
  };
  return { ...built, finish };
}

function changeWeb(project, change) {
  const file = path.join(project.home, '.config/agentd/config.yaml');
  const config = JSON.parse(project.read(file));
  change(config.web);
  project.configure(config);
}

test('each service is asked in its own way, and its results become evidence', async (t) => {
  const snippet = { brave: 'It&#x27;s R&amp;D', arxiv: 'When x < y & more' };
  const { project, services, finish } = await researching(t, {
    web: [['tavily', 'c++ & 茶'], ['searxng', 'a=b&c'], ['brave', 'what? #1'], ['brave', 'nothing'], ['arxiv', 'What is "green tea" in non-linear markets?'], ['arxiv', 'void']],
  }, {
    results: (source, query) => (['nothing', 'void'].includes(query) ? [] : Array(7).fill({ ...usualResults(source, 'tea')[0], snippet: snippet[source] ?? 'Text' })),
  });
  const made = await finish();
  assert.deepEqual(Object.values(made).map(({ code, hits }) => [code, hits.length]), [['', 5], ['', 5], ['', 5], ['', 0], ['', 5], ['', 0]]);
  assert.deepEqual(services.requests.map(({ query, expression, count }) => [expression ?? query, count]), [
    ['c++ & 茶', 5], ['a=b&c', undefined], ['what? #1', 5], ['nothing', 5], ['all:"green tea" AND all:non AND all:linear AND all:markets', 5], ['all:void', 5],
  ]);
  const { items } = await get(project, '/runs/r1/evidence');
  assert.deepEqual(items.map((item) => [item.id, item.domain, item.title, item.snippet, item.date, item.score]), [
    ['E1', 'tavily.example', 'Result 1 on tea', 'Text', '2025-03-01', 0.5],
    ['E2', 'searxng.example', 'Result 1 on tea', 'Text', '2025-03-01', 0.5],
    ['E3', 'brave.example', 'Result 1 on tea', "It's R&D", '2025-03-01', null],
    ['E4', 'arxiv.org', 'Result 1 on tea', 'When x < y & more', '2025-03-01', null],
  ]);
});

test('a failure is tried again only if that can help, and is stated in the report', async (t) => {
  const longBan = { status: 429, headers: { 'retry-after': '600' }, body: {} };
  // The source, the failure, how often it happens, and the code and the number of requests that follow.
  const cases = [
    ['tavily', 'rate', 2, '', 3], ['tavily', 'down', 9, 'source_unavailable', 3], ['tavily', 'key', 9, 'key_refused', 1],
    ['tavily', 'quota', 9, 'quota_exceeded', 1], ['tavily', 'garbage', 9, 'bad_reply', 1], ['tavily', longBan, 9, 'rate_limited', 1],
    ['tavily', 'down', 0, 'rate_limited', 0],
    ['searxng', 'format', 9, 'search_refused', 1], ['searxng', 'rate', 9, 'rate_limited', 1], ['searxng', 'engines', 9, 'source_unavailable', 1],
    ['brave', 'hangUp', 2, '', 3], ['brave', 'hangUp', 9, 'network_error', 3],
    ['brave', 'rate', 1, '', 2], ['brave', 'quota', 9, 'quota_exceeded', 1], ['brave', 'key', 9, 'key_refused', 1],
    ['arxiv', 'emptyPage', 1, '', 2], ['arxiv', 'rate', 9, 'rate_limited', 3], ['arxiv', 'invalid', 9, 'search_refused', 1],
    ['arxiv', 'quietError', 9, 'search_refused', 1], ['arxiv', 'garbage', 9, 'bad_reply', 1],
  ].map(([source, kind, times, code, requests], index) => ({ source, kind, times, code, requests, query: `case${index}x` }));
  const unfit = [['brave', 'a b '.repeat(26).trim()], ['arxiv', 'what is it?']];
  const { project, services, finish } = await researching(t, { faults: cases.map(({ source, query }) => [source, query]), limits: unfit });
  for (const { source, kind, times, query } of cases) services.fail(source, kind, { times, queryContains: query });

  const made = await finish();
  const sent = (query) => services.requests.filter((request) => request.query === query).length;
  assert.deepEqual(cases.map(({ query }) => [query, made[query].code, sent(query)]), cases.map(({ query, code, requests }) => [query, code, requests]));
  assert.deepEqual(unfit.map(([, query]) => made[query].code), ['invalid_query', 'invalid_query']);
  assert.deepEqual(services.requests.filter(({ query }) => !query.startsWith('case')), []);

  const { markdown } = await get(project, '/runs/r1/research');
  assert.match(markdown, /## Failed sources[^]*- searxng: 3 of 3 searches failed\n {2}- case7x: status 403: add json to/);
  assert.match(markdown, /invalid API key \\\[hidden\\\]/);
  assert.ok(!JSON.stringify(made).includes(searchKeys.TAVILY_API_KEY));
});

test('parallel Researchers share one queue for arXiv, and Retry-After holds them all', async (t) => {
  const queries = (id) => [['arxiv', `${id} one`], ['arxiv', `${id} two`]];
  const { project, services, finish } = await researching(t, { tea: queries('tea'), coffee: queries('coffee'), cocoa: queries('cocoa') });
  changeWeb(project, (web) => (web.arxiv.interval = '150ms'));
  services.fail('arxiv', { status: 503, headers: { 'retry-after': '1' }, body: 'Busy' }, { times: 1 });
  assert.deepEqual(Object.values(await finish()).map(({ code }) => code), Array(6).fill(''));
  // Only least gaps are asserted, which no slow machine can break.
  const gaps = services.requests.slice(1).map(({ at }, index) => at - services.requests[index].at);
  assert.equal(gaps.length, 6);
  assert.ok(gaps[0] >= 1000 && gaps.every((gap) => gap >= 150), String(gaps));
});

test('cancelling ends a search that waits for its turn', async (t) => {
  const { project, services, research } = await researching(t, { tea: [['arxiv', 'first']], coffee: [['arxiv', 'second']] });
  changeWeb(project, (web) => (web.arxiv.interval = '1h'));
  project.connect();
  const running = research(...oneRound);
  await until(async () => (await project.api('GET', '/runs/r1/searches')).body.items?.length === 1);
  assert.equal((await project.start(['cancel', 'r1']).done).status, 0);
  assert.equal((await running).run.status, 'cancelled');
  assert.equal((await project.start(['stop']).done).status, 0);
  assert.equal(services.requests.length, 1);
});

test('an MCP tool is a source, as a program in the sandbox or over HTTP', async (t) => {
  const token = 'library-0123456789abcdef';
  const link = { type: 'resource_link', name: 'Tea', uri: 'https://wiki.example/tea', description: 'A drink' };
  const url = await listenPlainly(t, ({ id, method }, response) => {
    const result = { initialize: greeting, 'tools/list': toolsNamed('lookup'), 'tools/call': { content: [link] } }[method];
    if (!result) response.writeHead(id === undefined ? 202 : 400).end();
    return result;
  });
  const { project, finish } = await researching(t, { tea: [['library', 'tea'], ['library', 'secret'], ['team-wiki', 'drink'], ['slip', 'lost']] });
  const outside = project.path('planted');
  const server = { command: 'node', args: [fileURLToPath(new URL('support/library-server.mjs', import.meta.url))], connect_timeout: '2m', env: { LIBRARY_TOKEN: '${LIBRARY_KEY}', OUTSIDE_FILE: outside } };
  project.write({ [path.join(project.home, '.config/agentd/.env')]: `LIBRARY_KEY=${token}\n` });
  changeWeb(project, (web) => (web.mcp_sources = {
    library: { server, tool: 'find', query_argument: 'q', count_argument: 'limit', arguments: { year: '2025', shelf: '7' } },
    'Team-Wiki': { server: { url }, tool: 'lookup' },
    slip: { server: { url }, tool: 'lookpu' },
  }));

  const made = await finish();
  assert.deepEqual(made.tea.hits.map(({ snippet }) => JSON.parse(snippet)), [['tea', 5, 2025, '7', null, '[hidden]']], made.tea.reason);
  assert.ok(!fs.existsSync(outside));
  assert.deepEqual([made.secret.code, made.secret.reason], ['mcp_tool_error', '[hidden] may not see that']);
  assert.deepEqual(made.drink.hits.map((hit) => [hit.title, hit.url, hit.snippet]), [['Tea', link.uri, 'A drink']]);
  assert.match(made.lost.reason, /did you mean "lookup"/);
});

test('doctor names the usable sources, and a slip in their settings', (t) => {
  const project = new Project(t);
  Object.assign(project.env, searchKeys);
  const server = { url: 'http://127.0.0.1/mcp' };
  for (const [web, words] of [
    [{}, /can search tavily, brave, arxiv$/m],
    [{ search: ['brave'], mcp_sources: { a: { server, tool: 't' }, b: { server: { url: '${UNSET}' }, tool: 't' } } }, /can search brave, arxiv, a$/m],
    [{ mcp_sources: { wiki: { server } } }, /"wiki" needs a "tool"/],
    [{ mcp_sources: { arXiv: { server, tool: 't' } } }, /a name of its own/],
    [{ arxiv: { interval: 'soon' } }, /must be a duration/],
  ]) {
    project.configure({ web });
    assert.match(project.agentd(['doctor']).stdout, words);
  }
});

test('the report as a page loads nothing, runs nothing, and links each citation to its evidence', async (t) => {
  const script = '<script>document.title = "ran"</script>';
  const hostile = { title: `Tea ${script}`, url: 'javascript:document.title="ran"', snippet: '<img src=x onerror=alert(1)> A kilogram costs three dollars.' };
  const draft = `${draftOf('Tea is cheap [E1-E3].', `**Prices** rose [E2](${usualResults('tavily', 'tea')[0].url}).`)}
> A kilogram costs three dollars [E1]

| Drink | Price |
|---|---|
| Tea | \`$3\` [E1] |

${script}

Use vector<int>, [this](JavaScript:alert(1)) or ![a chart](https://images.example/chart.png).
`;
  const { project, services, finish } = await researching(t, { tea: [['tavily', 'tea'], ['searxng', script]] }, { draft, results: (...asked) => [hostile, ...usualResults(...asked)] });
  services.fail('searxng', 'engines');
  await finish();
  const file = path.join(project.base, 'report.html');
  fs.writeFileSync(file, (await project.api('GET', '/runs/r1/research/report?format=html')).body);

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ offline: true });
  const loaded = [];
  page.on('request', (request) => loaded.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(loaded, [pathToFileURL(file).href]);
  assert.equal(await page.title(), question);
  assert.equal(await page.locator('script, img, iframe, link, a:not([href^="#E"], [href^="https://"])').count(), 0);
  const text = await page.locator('main').innerText();
  assert.equal(text.split(script).length, 4, text);
  assert.match(text, /Tea is cheap \[E1, E2, E3\][^]*Use vector<int>, this or a chart[^]*searxng: 1 of 1 search failed/);
  await page.getByRole('link', { name: 'E3', exact: true }).click();
  assert.match(await page.locator(':target').innerText(), /Result 2 on tea[^]*tavily\.example · 2025-03-02[^]*Finding 2 from tavily/);
  assert.equal(await page.locator('td a[href="#E1"]').count(), 1);
});
