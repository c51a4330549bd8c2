// The built-in agent's web tools, against servers on loopback.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { startSite, toolBench } from './support/agent-tools.mjs';
import { Project } from './support/project.mjs';

const agent = { tools: { web_fetch: true, web_search: true } };
const typed = (type, body, headers) => ({ headers: { 'content-type': type, ...headers }, body });
const redirect = (location) => ({ status: 302, headers: { location } });

test('a page comes as readable text, in parts', async (t) => {
  const pages = {
    '/docs/page': { body: '<h1>Guide</h1><script>run()</script><p>See <a href="next">this</a>.' },
    '/moved': redirect('docs/page'),
    '/chinese': typed('text/html', gzipSync(Buffer.from('<meta charset=gb2312>\xd6\xd0\xce\xc4\xd7\xd6', 'latin1')), { 'content-encoding': 'gzip' }),
    '/korean': typed('text/html; charset=ks_c_5601-1987', Buffer.from([0xc7, 0xd1])),
    '/100%25': { body: '<meta charset=utf-16>Converted since' },
    '/data': { body: { tag: '<b>' } },
    '/bomb': typed('text/plain', gzipSync('a'.repeat(30 << 20)), { 'content-encoding': 'gzip' }),
    '/image': typed('image/png', 'PNG'),
    '/mislabelled': typed('text/plain', 'a\0b'),
    '/gone': { status: 404, body: '<p>No such page' },
    '/loop': redirect('/loop'),
    '/tangled': { body: Array.from({ length: 20_000 }, (_, at) => `<p><b id=${at}>x`).join('') },
  };
  const site = await startSite(t, ({ url }) => pages[url.pathname]);
  const { use, refused } = await toolBench(t, { agent, config: { web: { allow_private: [site.host] } } });
  const at = (page, more) => ({ url: `${site.url}/${page}`, ...more });
  assert.equal(await use('web_fetch', at('moved')), `[redirected to ${site.url}/docs/page]\n# Guide\n\nSee [this](${site.url}/docs/next).`);
  assert.equal(await use('web_fetch', at('chinese', { max_length: 2 })), '中文\n[there is more; go on with offset 2]');
  assert.equal(await use('web_fetch', at('chinese', { offset: 2 })), '字');
  assert.equal(await use('web_fetch', at('korean')), '한');
  assert.equal(await use('web_fetch', at('100%')), 'Converted since');
  assert.equal(await use('web_fetch', at('data')), '{"tag":"<b>"}');
  assert.match(await use('web_fetch', at('bomb')), /^a{10000}\n\[there is more/);
  assert.equal(await use('web_fetch', at('bomb', { offset: (1 << 20) - 1 })), 'a\n[only the first MiB of the page was read]');
  await refused('web_fetch', at('image'), 'tool_execution_failed', /is not text .*image\/png/);
  await refused('web_fetch', at('mislabelled'), 'tool_execution_failed', /is not text/);
  await refused('web_fetch', at('gone'), 'tool_execution_failed', /status 404\. No such page/);
  await refused('web_fetch', at('tangled'), 'tool_execution_failed', /too deeply nested/);
  await refused('web_fetch', at('loop'), 'tool_execution_failed', /after 5 redirects/);
  assert.equal(site.requests.filter(({ url }) => url.pathname === '/loop').length, 6);
});

test('a private address is refused on every hop, unless it is listed', async (t) => {
  const inner = await startSite(t, () => ({ body: 'inner' }));
  const listed = await startSite(t, ({ url }) => redirect(url.searchParams.get('to')));
  const { callTools, refused, project } = await toolBench(t, { agent, config: { web: { allow_private: [listed.host] } } });
  const through = (url) => `${listed.url}/?to=${encodeURIComponent(url)}`;
  const direct = ['127.0.0.1', 'localhost', '2130706433', '0177.0.0.1', '[::ffff:127.0.0.1]'].map((host) => `http://${host}:${inner.port}/`);
  const urls = [...direct, ...direct.map(through), through(`//${inner.host}/`), through(`file://${project.path('README.md')}`)];
  const results = await callTools(urls.map((url) => ({ name: 'web_fetch', arguments: { url } })));
  assert.deepEqual(results.map((result, at) => [urls[at], result.error]), urls.map((url) => [url, 'network_target_forbidden']));
  assert.match(results[0].text, new RegExp(`"${inner.host}" to \`web.allow_private\``));
  await refused('web_fetch', { url: `http://${listed.host}@${inner.host}/` }, 'tool_argument_invalid');
  assert.deepEqual([listed.requests.length, inner.requests.length], [direct.length + 2, 0]);
});

test('search services are tried in order, and each failure is named', async (t) => {
  const found = (name) => ({ title: `From ${name}`, url: `https://${name}.example/` });
  const good = {
    tavily: { body: { results: [{ ...found('tavily'), content: 'Text', score: 0.9, published_date: '2026-01-02' }] } },
    searxng: { body: { results: [1, 2, 3].map(() => ({ ...found('searxng'), content: 'Text', publishedDate: null })) } },
    brave: { body: { query: {}, web: { results: [{ ...found('brave'), description: 'Text', page_age: '2026-03-04' }] } } },
  };
  let replies = good;
  const site = await startSite(t, ({ url }) => replies[url.pathname.split('/')[1]]);
  const web = { tavily: { base_url: `${site.url}/tavily/` }, brave: { base_url: `${site.url}/brave` } };
  const { use, refused, project } = await toolBench(t, { agent, config: { web } });
  const search = { query: 'c++ & 中文', count: 2 };
  await refused('web_search', search, 'search_not_set_up', /TAVILY_API_KEY or SEARXNG_URL or BRAVE_API_KEY/);
  project.write({ [path.join(project.home, '.config/agentd/.env')]: `TAVILY_API_KEY=tavily-key\nSEARXNG_URL=${site.url}/searxng\nBRAVE_SEARCH_API_KEY=brave-key\n` });

  assert.equal(await use('web_search', search), '1. From tavily (2026-01-02)\nhttps://tavily.example/\nText\n\n[1 result from tavily]');
  replies = { ...good, tavily: { status: 432, body: { detail: { error: 'Upgrade' } } } };
  assert.match(await use('web_search', search), /\[2 results from searxng, after these failed: tavily: status 432: the plan's limit is reached\. Upgrade\]$/);
  replies.searxng = { body: { results: [], unresponsive_engines: [['google', 'timeout']] } };
  assert.match(await use('web_search', search), /^1\. From brave \(2026-03-04\)[^]*searxng: its engines did not answer.*google/);

  const [tavily, searxng, brave] = site.requests.slice(-3);
  assert.deepEqual([tavily.method, tavily.url.pathname, tavily.headers.authorization], ['POST', '/tavily/search', 'Bearer tavily-key']);
  assert.deepEqual(JSON.parse(tavily.body), { query: search.query, max_results: 2, search_depth: 'basic' });
  assert.deepEqual([searxng.url.pathname, Object.fromEntries(searxng.url.searchParams)], ['/searxng/search', { format: 'json', q: search.query }]);
  assert.deepEqual([brave.url.pathname, brave.headers['x-subscription-token'], brave.headers.authorization], ['/brave/res/v1/web/search', 'brave-key', undefined]);
  assert.deepEqual(Object.fromEntries(brave.url.searchParams), { q: search.query, count: '2', text_decorations: 'false' });

  replies.brave = { body: { query: {} } };
  assert.match(await use('web_search', search), /^\[0 results from brave/);
  replies = { tavily: { status: 401, body: { detail: { error: 'Not tavily-key' } } }, searxng: { status: 403, body: 'Forbidden' }, brave: { status: 422, body: {} } };
  await refused('web_search', search, 'search_failed', /tavily: .*key was refused\. Not \[hidden\]; searxng: .*`search\.formats`.*; brave: status 422/);
  replies = { tavily: { body: '<p>Sign in' }, searxng: { status: 429 }, brave: { status: 429, headers: { 'x-ratelimit-reset': '1, 9000' } } };
  await refused('web_search', search, 'search_failed', /tavily: .*no list of results.*searxng: .*limiter.*brave: .*reset: 1, 9000/);
  await refused('web_search', { query: 'x'.repeat(401) }, 'tool_argument_invalid');
});

test('web.search sets the order', async (t) => {
  const site = await startSite(t, () => ({ status: 500 }));
  const web = { search: ['Brave', 'searxng'], searxng: { base_url: site.url }, tavily: { base_url: site.url }, brave: { base_url: site.url, api_key_env: 'MINE' } };
  const { refused, project } = await toolBench(t, { agent, config: { web } });
  project.write({ [path.join(project.home, '.config/agentd/.env')]: 'MINE=brave-key\nTAVILY_API_KEY=tavily-key\n' });
  await refused('web_search', { query: 'a' }, 'search_failed', /failed: brave: .*; searxng: [^;]*$/);
  assert.equal(site.requests.length, 2);
});

test('a slip in the web settings is named', (t) => {
  const project = new Project(t);
  for (const [web, words] of [
    [{ search: ['bravo'] }, /did you mean "brave"/],
    [{ allow_private: ['http://wiki.lan/'] }, /host or host:port/],
    [{ searxng: { base_url: 'wiki.lan' } }, /starts with http/],
    [{ tavily: { api_key_env: 'tvly-123' } }, /not the key itself/],
  ]) {
    project.configure({ web });
    const { status, stderr } = project.agentd(['run', project.runFile({ task: 'Nothing', tasks: [{ id: 'a', command: 'true', allowed_paths: ['a'] }] })]);
    assert.equal(status, 2);
    assert.match(stderr, words);
  }
});
