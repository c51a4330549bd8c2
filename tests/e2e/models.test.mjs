// Setting up models: presets, keys, `agentd models`, `agentd config`, the routes, TLS and proxies.
// Every preset that is asked here has the address of a scripted provider.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import test from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { Project } from './support/project.mjs';
import { startProvider } from './support/provider.mjs';

const key = 'sk-test-0123456789abcdef';
const keyFile = (project) => path.join(project.home, '.config/agentd/.env');

/** Runs the binary outside any repository. */
async function agentd(project, args, env = {}) {
  const result = await project.start([...args, '--json'], { cwd: project.home, env: { ...project.env, ...env } }).done;
  return { ...result, json: JSON.parse(result.stdout) };
}

async function assertAnswers(project, env, model = undefined) {
  const { status, json, stderr } = await agentd(project, ['models', 'test'], env);
  assert.deepEqual([status, stderr, json.ok, json.model], [0, '', true, model ?? json.model], JSON.stringify(json));
}

async function assertFails(project, env, code, reason) {
  const { status, json } = await agentd(project, ['models', '--test'], env);
  assert.deepEqual([status, json.ok, json.code], [1, false, code], JSON.stringify(json));
  assert.match(json.reason, reason);
}

test('each preset works from its usual variables, and picks a model from its list', async (t) => {
  const project = new Project(t);
  const bare = (url) => url.replace('/v1', '');
  const presets = {
    openai: [['text-embedding-3', 'gpt-4o', 'gpt-7.1', 'gpt-7.1-pro', 'gpt-7'], 'gpt-7.1', (url) => ({ OPENAI_API_KEY: key, OPENAI_BASE_URL: `${url}/` })],
    anthropic: [['claude-opus-9', 'claude-sonnet-9', 'claude-sonnet-8'], 'claude-sonnet-9', (url) => ({ ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: bare(url) })],
    deepseek: [['deepseek-pro', 'deepseek-flash'], 'deepseek-flash', (url) => ({ DEEPSEEK_API_KEY: key, DEEPSEEK_BASE_URL: url })],
    gemini: [['models/gemini-6-flash', 'models/gemini-6.5-flash'], 'gemini-6.5-flash', (url) => ({ GOOGLE_API_KEY: key, GEMINI_BASE_URL: url })],
    ollama: [['nomic-embed-text', 'hf.co/team/qwen:8b'], 'hf.co/team/qwen:8b', (url) => ({ OLLAMA_HOST: new URL(url).host })],
    llamacpp: [['local.gguf'], 'local.gguf', (url) => ({ LLAMACPP_BASE_URL: bare(url), LLAMA_API_KEY: key })],
  };
  for (const [flavour, [models, chosen, variables]] of Object.entries(presets)) {
    const provider = await startProvider(t, { flavour, models, key: flavour === 'ollama' ? undefined : key });
    await assertAnswers(project, variables(provider.url), `${flavour}/${chosen}`);
    assert.equal(provider.requests[0].body.model, chosen);
  }
});

test('a first conversation needs only the variables, and fits the smallest window of Ollama', async (t) => {
  const project = new Project(t);
  const provider = await startProvider(t, { flavour: 'ollama', contextWindow: 4096, models: ['small'] });
  project.env.OLLAMA_HOST = new URL(provider.url).host;
  const { id } = (await project.api('POST', '/conversations', {})).body;
  await project.api('POST', `/conversations/${id}/messages`, { text: 'hi' });
  await project.api('GET', `/runs/${id}/wait`);
  const { text, model } = (await project.api('GET', `/conversations/${id}/messages`)).body.items.at(-1);
  assert.deepEqual([text, model], ['ok', 'ollama/small']);
});

test('what is missing or wrong is named, with the way to mend it', async (t) => {
  const project = new Project(t);
  const provider = await startProvider(t, { key });
  const env = { OPENAI_BASE_URL: provider.url };
  await assertFails(project, {}, 'no_model', /OPENAI_API_KEY.*agentd models key.*ollama/);
  await assertFails(project, { ...env, AGENTD_MODEL: 'openai/x' }, 'no_model', /set OPENAI_API_KEY/);
  await assertFails(project, { ...env, AGENTD_MODEL: 'opnai/x' }, 'unknown_provider', /did you mean "openai"/);
  await assertFails(project, { ...env, OPENAI_API_KEY: 'sk-wrong-key' }, 'unauthorized', /check OPENAI_API_KEY/);
  await assertFails(project, { ...env, OPENAI_API_KEY: `${key}\r\nx-more: 1` }, 'request_refused', /line break/);
  await assertFails(project, { OPENAI_BASE_URL: `${provider.url}/wrong`, OPENAI_API_KEY: key }, 'request_refused', /404.*base_url/);
  await assertFails(project, { OPENAI_BASE_URL: `file://${project.root}`, OPENAI_API_KEY: key }, 'request_refused', /http:\/\//);
  project.write({ 'libcurl.so.4': 'not a library' });
  await assertFails(project, { ...env, OPENAI_API_KEY: key, LD_LIBRARY_PATH: project.root }, 'request_refused', /install the package libcurl4/);

  for (const [settings, complaint] of [
    [{ providers: { mine: {} } }, /needs a "base_url"/],
    [{ providers: { openai: { api_key: key } } }, /agentd models key openai/],
    [{ providers: { openai: { api_key_env: key } } }, /name of a variable/],
    [{ models: { default: 'gpt' } }, /PROVIDER\/NAME/],
    [{ models: { roles: { reviwer: 'openai' } } }, /did you mean "reviewer"/],
    [{ models: { settings: { 'openai/x': { prices: { input: 1 } } } } }, /"output"/],
  ]) {
    project.configure(settings);
    const { status, stderr } = await agentd(project, ['models']);
    assert.equal(status, 2);
    assert.match(stderr, complaint);
    assert.ok(!stderr.includes(key));
  }
});

test('a key is stored from standard input, and a .env is read as people save it', async (t) => {
  const project = new Project(t);
  const provider = await startProvider(t, { key, models: ['a', 'b'] });
  project.write({ [keyFile(project)]: `\ufeff# mine\r\nexport OPENAI_BASE_URL = "${provider.url}" # test\r\nAGENTD_MODEL='OpenAI/b'\r\n` });
  const store = (input) => {
    const { child, done } = project.start(['models', 'key', 'openai']);
    child.stdin.on('error', () => {}).end(input); // It may have ended without reading.
    return done;
  };
  assert.deepEqual([(await store('')).status, (await store('two words')).status], [2, 2]);
  const { status, stdout } = await store(`${key}\r\n`);
  assert.deepEqual([status, stdout.includes(key), fs.statSync(keyFile(project)).mode & 0o777], [0, false, 0o600]);
  await assertAnswers(project, {}, 'openai/b');

  const { json } = await agentd(project, ['models']);
  assert.deepEqual(json.providers.filter(({ ready }) => ready).map(({ name, models }) => [name, models.map(({ id }) => id)]), [['openai', ['openai/a', 'openai/b']]]);
  assert.deepEqual(json.providers.map(({ problem }) => problem).filter(Boolean), []);
  assert.match((await project.start(['models']).done).stdout, /openai\/a +128000 +unknown[^]*prices:/);
});

test('`agentd config` says where each setting comes from, and hides every key', async (t) => {
  const project = new Project(t);
  project.write({ [keyFile(project)]: 'DEEPSEEK_API_KEY=secret-in-file\n' });
  project.configure({
    Retention: '2d',
    notify: 'curl https://hooks.test/secret',
    providers: { mine: { base_url: 'https://user:secret@models.test/v1?key=secret' } },
    agents: {
      codex: { env: { ANY: 'secret' }, args: ['--key', 'secret'] },
      builtin: { mcp_servers: { a: { url: 'https://secret@mcp.test/', headers: { Authorization: 'secret' } }, b: { command: 'b', env: { X: 'secret' } } } },
    },
  });
  const env = { OPENAI_API_KEY: 'secret', AGENTD_MODEL: 'deepseek', OLLAMA_HOST: '0.0.0.0' };
  const { json, stdout } = await agentd(project, ['config'], env);
  const shown = Object.fromEntries(json.settings.map(({ name, value, origin }) => [name, `${value} from ${origin}`]));
  for (const [name, expected] of Object.entries({
    retention: '2d from config.yaml:1',
    pool_size: '4 from default',
    'models.default': 'deepseek from environment: AGENTD_MODEL',
    'keys.DEEPSEEK_API_KEY': '[hidden] from .env: DEEPSEEK_API_KEY',
    'agents.codex.env.ANY': '[hidden] from config.yaml:1',
    'providers.mine.base_url': 'https://[hidden]@models.test/v1?[hidden] from config.yaml:1',
    'providers.ollama.base_url': 'http://127.0.0.1:11434/v1 from environment: OLLAMA_HOST',
  })) assert.equal(shown[name], expected);
  assert.doesNotMatch(stdout + project.agentd(['config'], { env: { ...project.env, ...env } }).stdout, /secret/);
});

test('providers and models over REST', async (t) => {
  const project = new Project(t);
  const [first, second] = [await startProvider(t, { key }), await startProvider(t)];
  Object.assign(project.env, { OPENAI_API_KEY: key, OPENAI_BASE_URL: first.url });
  const { components, paths } = (await project.api('GET', '/openapi.json')).body;
  const ajv = new Ajv({ strictSchema: false });
  async function call(method, route, body) {
    const reply = await project.api(method, route, body);
    assert.ok(!JSON.stringify(reply.body).includes(key));
    const { schema } = paths[route.replace(/^(\/providers\/)\w+/, '$1{name}')][method.toLowerCase()].responses[200].content['application/json'];
    assert.ok(reply.status !== 200 || ajv.validate({ ...schema, components }, reply.body), ajv.errorsText());
    return reply.body;
  }

  await t.test('a provider is added with a key, asked, and removed with its key', async () => {
    const added = await call('PUT', '/providers/mine', { preset: 'openai', base_url: first.url, key });
    assert.deepEqual([added.has_key, added.key_source, added.ready, added.preset], [true, 'file', true, false]);
    assert.deepEqual((await call('GET', '/providers/mine/models')).items, [{ id: 'mine/scripted' }]);
    assert.equal((await call('POST', '/models/test', { model: 'mine' })).ok, true);
    assert.equal((await call('PUT', '/providers/mine', { key: '' })).has_key, false);
    assert.equal((await call('POST', '/models/test', { model: 'mine' })).code, 'unauthorized');
    await call('PUT', '/providers/mine', { key });
    await call('DELETE', '/providers/mine');
    assert.equal(project.read(keyFile(project)), '');
    assert.equal((await call('DELETE', '/providers/mine')).status, 404);
  });
  await t.test('a key does not follow a new address', async () => {
    await call('PUT', '/providers/mine', { preset: 'openai', base_url: first.url, key });
    assert.equal((await call('PUT', '/providers/mine', { base_url: second.url })).code, 'key_required');
    assert.equal((await call('PUT', '/providers/mine', { base_url: second.url, key })).base_url, second.url);

    const { dialect, api_key_env: variable } = (await call('GET', '/providers')).items.find(({ name }) => name === 'openai');
    assert.equal((await call('PUT', '/providers/openai', { dialect, api_key_env: variable, base_url: second.url })).has_key, false);
    assert.equal((await call('POST', '/models/test', { model: 'openai' })).ok, true);
    assert.deepEqual(second.requests.map(({ headers }) => headers.authorization), [undefined]);
  });
  await t.test('choices are saved, and bad input changes nothing', async () => {
    const saved = await call('PUT', '/models', { default: 'fast', aliases: { fast: 'mine/a/b' }, roles: { reviewer: 'openai' } });
    assert.deepEqual([saved.effective_default, saved.roles, saved.obstacle], ['mine/a/b', { reviewer: 'openai' }, '']);
    const providers = await call('GET', '/providers');
    for (const [method, route, body] of [
      ['PUT', '/models', { default: 'nobody/x' }], ['PUT', '/models', { aliases: {} }], ['PUT', '/models', { roles: 5 }], ['PUT', '/models', '[1]'],
      ['PUT', '/providers/other', { key }], ['PUT', '/providers/mine', { base_url: 'ftp://x' }], ['PUT', '/providers/mine', `{"key": "${key}`],
      ['PUT', '/providers/mine', { model: 'x', key: 'a\nPATH=b' }], ['DELETE', '/providers/mine'],
    ]) assert.equal((await call(method, route, body)).status, 400, JSON.stringify(body));
    assert.deepEqual([await call('GET', '/models'), await call('GET', '/providers')], [saved, providers]);
    assert.equal((await call('PUT', '/models', { default: '' })).effective_default, 'mine');
  });
});

test('TLS and proxies', async (t) => {
  const project = new Project(t);
  const file = (name) => path.join(project.base, name);
  const certify = (name, ...more) => execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
    '-subj', `/CN=${name}`, '-keyout', file(`${name}.key`), '-out', file(`${name}.pem`), ...more], { stdio: 'pipe' });
  certify('authority');
  certify('server', '-CA', file('authority.pem'), '-CAkey', file('authority.key'), '-addext', 'subjectAltName=IP:127.0.0.1,DNS:models.test');
  const provider = await startProvider(t, { tls: { key: fs.readFileSync(file('server.key')), cert: fs.readFileSync(file('server.pem')) } });
  const { port } = new URL(provider.url);
  const at = (host) => project.configure({ providers: { mock: { ...provider.settings, base_url: `https://${host}:${port}/v1` } } });
  const trusting = { SSL_CERT_FILE: file('authority.pem') };

  // Whatever it is asked for, this proxy connects to the provider.
  const tunnels = [];
  const proxy = http.createServer().on('connect', (request, socket) => {
    tunnels.push([request.url, request.headers['proxy-authorization']]);
    const onward = net.connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n', () => socket.pipe(onward).pipe(socket)));
    for (const end of [socket, onward]) end.on('error', () => [socket, onward].forEach((each) => each.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close());
  const proxied = { ...trusting, HTTPS_PROXY: `http://me:word@127.0.0.1:${proxy.address().port}` };

  await t.test('an unknown authority is refused until it is named', async () => {
    at('127.0.0.1');
    await assertFails(project, {}, 'provider_unavailable', /certificate.*SSL_CERT_FILE/);
    assert.equal(provider.requests.length, 0);
    await assertAnswers(project, trusting);
    await assertAnswers(project, { CURL_CA_BUNDLE: file('authority.pem') });
    execFileSync('openssl', ['rehash', project.base], { stdio: 'pipe' });
    await assertAnswers(project, { SSL_CERT_DIR: project.base });
  });
  await t.test('loopback goes past a proxy, and any other host through it', async () => {
    await assertAnswers(project, proxied);
    assert.deepEqual(tunnels, []);
    at('models.test');
    await assertAnswers(project, proxied);
    assert.deepEqual(tunnels, [[`models.test:${port}`, `Basic ${btoa('me:word')}`]]);
  });
  await t.test('a certificate for another name is refused', async () => {
    at('other.test');
    await assertFails(project, proxied, 'provider_unavailable', /certificate/);
  });
});
