// Tavily, SearXNG, Brave and arXiv on loopback, with each one's own requests, replies and refusals.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const searchKeys = { TAVILY_API_KEY: 'tvly-scripted-0123456789', BRAVE_API_KEY: 'BSA-scripted-0123456789' };

const digest = (words) => createHash('sha256').update(words).digest().readUInt32BE();

/** Two results that depend only on the source and the query. */
export const usualResults = (source, query) => [1, 2].map((rank) => ({
  title: `Result ${rank} on ${query}`,
  url: source === 'arxiv'
    ? `http://arxiv.org/abs/2401.${String(digest(query + rank) % 100000).padStart(5, '0')}v${rank}`
    : `https://${source}.example/${digest(query)}/${rank}`,
  snippet: `Finding ${rank} from ${source} about ${query}.`,
  score: 1 / (rank + 1),
  date: `2025-03-0${rank}`,
}));

const escaped = (words = '') => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function feed(entries, total = entries.length) {
  const entry = ({ title, url, snippet, date = '2025-01-01' }) => `
  <entry>
    <id>${escaped(url)}</id>
    <updated>2026-01-01T00:00:00Z</updated>
    <published>${date}T17:59:00Z</published>
    <title>${escaped(title).replace(' ', '\n  ')}</title>
    <summary>  ${escaped(snippet).replace(' ', '\n')}\n</summary>
    <author><name>Author</name></author>
    <link title="pdf" href="${escaped(url).replace('/abs/', '/pdf/')}" rel="related" type="application/pdf"/>
    <arxiv:primary_category xmlns:arxiv="http://arxiv.org/schemas/atom" term="cs.AI"/>
  </entry>`;
  const body = `<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
  <title type="html">ArXiv Query</title>
  <id>http://arxiv.org/api/feed</id>
  <opensearch:totalResults>${total}</opensearch:totalResults>
  <opensearch:startIndex>0</opensearch:startIndex>${entries.map(entry).join('')}
</feed>`;
  return { headers: { 'content-type': 'application/atom+xml; charset=utf-8' }, body };
}

const errorFeed = feed([{ title: 'Error', url: 'http://arxiv.org/api/errors#malformed_query', snippet: 'malformed query' }]);
const tavilyError = (status, error, headers) => ({ status, headers, body: { detail: { error } } });
const braveError = (status, code, detail, headers) => ({ status, headers, body: { type: 'ErrorResponse', error: { status, code, detail } } });

// `read` gives what was asked, and a `refusal` if the service would not take it.
const dialects = {
  tavily: {
    route: 'POST /search',
    read({ headers }, parameters, body) {
      const { query, max_results: count = 5 } = JSON.parse(body);
      const refusal = headers.authorization !== `Bearer ${searchKeys.TAVILY_API_KEY}` ? 'key' : ([...query].length > 400 || count > 20) && 'invalid';
      return { query, count, refusal };
    },
    reply: (results, query) => ({
      body: { query, response_time: 0.5, results: results.map(({ title, url, snippet, score, date }) => ({ title, url, content: snippet, score, published_date: date && new Date(date).toUTCString() })) },
    }),
    failures: {
      key: tavilyError(401, `Unauthorized: invalid API key ${searchKeys.TAVILY_API_KEY}`),
      invalid: tavilyError(400, 'Invalid request'),
      rate: tavilyError(429, 'Too many requests', { 'retry-after': '0' }),
      quota: tavilyError(432, 'Usage limit of the plan exceeded'),
    },
  },
  searxng: {
    route: 'GET /search',
    read: (request, parameters) => ({ query: parameters.get('q'), refusal: parameters.get('format') !== 'json' && 'format' }),
    reply: (results, query) => ({
      body: { query, unresponsive_engines: [], results: results.map(({ title, url, snippet, score, date }) => ({ title, url, content: snippet, engine: 'wikipedia', score, publishedDate: date ? `${date}T00:00:00` : null })) },
    }),
    failures: {
      format: { status: 403, body: '<!doctype html><title>403 Forbidden</title>' },
      rate: { status: 429, body: 'Too Many Requests' },
      engines: { body: { results: [], unresponsive_engines: [['google', 'timeout']] } },
    },
  },
  brave: {
    route: 'GET /res/v1/web/search',
    read({ headers }, parameters) {
      const [query, count] = [parameters.get('q'), Number(parameters.get('count') ?? 20)];
      const tooMuch = [...query].length > 400 || query.split(/\s+/).length > 50 || count > 20;
      return { query, count, refusal: headers['x-subscription-token'] !== searchKeys.BRAVE_API_KEY ? 'key' : tooMuch && 'invalid' };
    },
    reply(results, query) {
      const web = { results: results.map(({ title, url, snippet, date }) => ({ title, url, description: snippet, page_age: date && `${date}T08:00:00` })) };
      return { body: { query: { original: query }, web: results.length > 0 ? web : undefined } };
    },
    failures: {
      key: braveError(422, 'SUBSCRIPTION_TOKEN_INVALID', 'The subscription token is invalid'),
      invalid: braveError(422, 'VALIDATION', 'Unable to validate request parameters'),
      rate: braveError(429, 'RATE_LIMITED', 'Rate limit exceeded', { 'x-ratelimit-remaining': '0, 1500', 'x-ratelimit-reset': '0, 900000' }),
      quota: braveError(429, 'QUOTA_LIMITED', 'Quota exceeded', { 'x-ratelimit-remaining': '1, 0', 'x-ratelimit-reset': '1, 900000' }),
    },
  },
  arxiv: {
    route: 'GET /api/query',
    // `query` is the words that are left of the expression.
    read(request, parameters) {
      const expression = parameters.get('search_query') ?? '';
      const query = expression.replace(/\b[a-z]+:|"|\b(AND|OR|ANDNOT) /g, '');
      return { query, expression, count: Number(parameters.get('max_results') ?? 10), refusal: !query && 'invalid' };
    },
    reply: (results) => feed(results),
    failures: {
      invalid: { status: 400, ...errorFeed },
      quietError: errorFeed,
      rate: { status: 429, body: 'Rate exceeded.' },
      emptyPage: feed([], 12),
    },
  },
};

const commonFailures = {
  down: { status: 503, body: 'Service Unavailable' },
  garbage: { body: '<html><p>Sign in to this network' },
  hangUp: { hangsUp: true },
};

/** `results(source, query)` gives, or promises, a list of { title, url, snippet, score, date }. */
export async function startSearchServices(t, { results = usualResults, interval = '1ms' } = {}) {
  const requests = [];
  const faults = [];

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const [, source, route] = pathname.match(/^\/(\w*)(.*)/);
    const dialect = dialects[source];
    if (dialect?.route !== `${request.method} ${route}`) return { status: 404, body: 'Not Found' };
    const { refusal, ...asked } = dialect.read(request, searchParams, await text(request));
    requests.push({ source, ...asked, at: performance.now() });
    if (refusal) return dialect.failures[refusal];
    const fault = faults.find((one) => one.source === source && one.fired < one.times && asked.query.includes(one.queryContains));
    if (!fault) return dialect.reply((await results(source, asked.query)).slice(0, asked.count), asked.query);
    fault.fired += 1;
    return fault.reply;
  }

  const server = http.createServer(async (request, response) => {
    const { status = 200, headers, body, hangsUp } = await answer(request);
    // In mid-reply, as libcurl itself asks again if a reused connection gives nothing.
    if (hangsUp) return void response.write('{', () => response.destroy());
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/html' : 'application/json', ...headers }).end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  t.after(close);

  return {
    /** The user config's `web`. Without it, arXiv would be the real one. */
    web: Object.fromEntries(Object.keys(dialects).map((source) => [source, { base_url: `${url}/${source}`, interval }])),
    env: searchKeys,
    requests,
    close,

    /** `kind` names a failure above, or is a reply. The result's `fired` counts the requests that met it. */
    fail(source, kind, { times = Infinity, queryContains = '' } = {}) {
      const reply = typeof kind === 'string' ? { ...commonFailures, ...dialects[source].failures }[kind] : kind;
      if (!reply) throw new Error(`${source} has no failure "${kind}"`);
      faults.push({ source, reply, times, queryContains, fired: 0 });
      return faults.at(-1);
    },
  };
}
