// A run's trace: as a timeline, as spans, as a bundle and as OTLP.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text as bodyOf } from 'node:stream/consumers';
import test from 'node:test';
import { builtinPlaying, teaScript, words } from './support/asking.mjs';
import { calling, chatProject, key, replies } from './support/builtin.mjs';
import { killDaemon } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { replayed } from './support/replays.mjs';
import { researchProject } from './support/research.mjs';
import { Signals, exits, worker } from './support/runs.mjs';
import { card, codex, get, supervise, working } from './support/supervision.mjs';

const traceOf = (project, ...args) => exits(0, project.agentd(['trace', ...args, '--json']));
const named = (spans, kind) => spans.filter((span) => span.kind === kind).map(({ name, status }) => `${name} ${status}`);
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).filter((name) => fs.statSync(path.join(folder, name)).isFile()).sort();
const digestOf = (bytes) => ({ bytes: bytes.length, blake2b: createHash('blake2b512').update(bytes).digest('hex') });
const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));

function exported(project, run = 'r1') {
  const folder = path.join(fs.mkdtempSync(path.join(project.base, 'export-')), 'bundle');
  traceOf(project, run, '--export', folder);
  return folder;
}

/** Ids are unique, and each span follows its parent or that one's descendants. */
function assertTree(spans) {
  assert.equal(new Set(spans.map(({ id }) => id)).size, spans.length);
  const ancestors = [];
  for (const span of spans) {
    assert.equal(span.parent, ancestors[span.depth - 1] ?? null, JSON.stringify(span));
    assert.ok(span.start_ms >= 0 && span.duration_ms >= 0, JSON.stringify(span));
    ancestors.splice(span.depth, Infinity, span.id);
  }
}

/** `api` fails its check once, and `web` passes. */
function retriedRun(t) {
  const project = new Project(t);
  const check = String.raw`test "$AGENTD_ATTEMPT" = 2 || { printf 'not yet \033[2J\302\233'; exit 1; }`;
  exits(0, project.run({ task: 'Two parts', verify: ['true'], tasks: [worker('api', undefined, { verify: [check] }), worker('web')] }));
  return project;
}

/** Gives these replies in turn, and then takes everything. */
async function startCollector(t, ...answers) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, text: await bodyOf(request) });
    const { status = 200, headers, body = {}, drop } = answers.shift() ?? {};
    if (drop) response.destroy();
    else response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, answers };
}

const otlpSpans = (text) => JSON.parse(text).resourceSpans[0].scopeSpans[0].spans;
const attributesOf = (span) => Object.fromEntries(span.attributes.map(({ key: name, value }) => [name, Object.values(value)[0]]));

test('a run is traced with its attempts, phases, checks and gates', async (t) => {
  const project = retriedRun(t);
  const { summary, spans } = traceOf(project);

  await t.test('as spans', () => {
    assertTree(spans);
    assert.deepEqual([summary.status, summary.tasks, summary.attempts, summary.checks, summary.errors, summary.open_spans], ['completed', 2, 3, 3, 2, 0]);
    const api = spans.filter(({ task }) => task === 'api');
    assert.deepEqual(named(api, 'attempt'), ['attempt 1 error', 'attempt 2 ok']);
    assert.deepEqual(named(api.filter(({ attempt }) => attempt === 2), 'phase'), ['preparing ok', 'working ok', 'auditing ok', 'verifying ok', 'merging ok']);
    assert.ok(named(spans, 'gate').includes('final_delivery ok'));
  });

  await t.test('as a timeline that cannot drive a terminal', () => {
    const { stdout } = project.agentd(['trace']);
    assert.match(stdout, /^r1 completed: Two parts[^]*2 tasks, 3 attempts, 3 checks[^]*Errors {2}2\n[^]*\[ERROR check_failed\] {2}exited with 1: not yet \\x1b\[2J\\u009b/);
    for (const output of [stdout, project.agentd(['trace', '--json']).stdout]) assert.doesNotMatch(output, /[^\n\P{Cc}]/u);
  });

  await t.test('in part', async () => {
    assert.deepEqual(traceOf(project, '--errors').spans.filter(({ task }) => task).map(({ kind }) => kind), ['task', 'attempt', 'phase', 'check']);
    assert.deepEqual(traceOf(project, 'r1/web', '--depth', '2').spans.map(({ name }) => name), ['r1', 'web', 'attempt 1']);
    const { seq } = spans.find(({ kind }) => kind === 'attempt');
    assert.equal(traceOf(project, '--event', String(seq)).type, 'attempt.started');
    const paged = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await get(project, `/runs/r1/trace?limit=7&cursor=${cursor}`);
      paged.push(...page.items);
      cursor = page.next_cursor;
    }
    assert.deepEqual(paged, spans);
  });

  await t.test('and bad input is named', () => {
    for (const [args, message] of [
      [['r9'], /r9/], [['--task', 'apo'], /apo/], [['--event', '99999'], /no event 99999/], [['--depth', 'deep'], /depth/],
      [['--format', 'xml'], /unknown format/], [['--export', 'x', '--errors'], /takes no task/], [['--export', 'x', '--event', '1'], /do not go together/],
    ]) {
      const { status, stderr } = project.agentd(['trace', ...args]);
      assert.equal(status, 2, args.join(' '));
      assert.match(stderr, message);
    }
  });

  await t.test('as a bundle whose digests hold, and whose trees an empty repository can take', () => {
    const folder = exported(project);
    const manifest = readJson(folder, 'manifest.json');
    assert.deepEqual(filesIn(folder), [...Object.keys(manifest.files), 'manifest.json'].sort());
    for (const [name, listed] of Object.entries(manifest.files)) {
      assert.deepEqual(listed, digestOf(fs.readFileSync(path.join(folder, name))), name);
    }
    assert.deepEqual(readJson(folder, 'trace.json').spans, spans);
    assert.equal(project.read(path.join(folder, 'events.jsonl')).trimEnd().split('\n').map(JSON.parse).length, summary.events);
    assert.equal(project.read(path.join(folder, 'report.md')).trim(), project.agentd(['report']).stdout.trim());

    const other = new Project(t, { files: {}, commit: false });
    execFileSync('git', ['index-pack', '--stdin', '--strict'], { cwd: other.root, input: fs.readFileSync(path.join(folder, 'objects.pack')) });
    const { run, tasks } = readJson(folder, 'state.final.json');
    for (const commit of [run.base, run.tip, ...tasks.flatMap(({ attempts }) => attempts.map((attempt) => attempt.commit))]) {
      assert.equal(other.git('ls-tree', '-r', '-l', manifest.trees[commit]), project.git('ls-tree', '-r', '-l', commit));
    }
    assert.doesNotMatch(other.git('cat-file', '--batch-all-objects', '--batch-check'), /commit/);
  });

  await t.test('which is never written over anything, or in part', () => {
    const folder = path.join(project.base, 'mine');
    project.write({ [path.join(folder, 'trace.json')]: 'mine' });
    for (const target of [folder, path.join(folder, 'trace.json')]) {
      assert.equal(exits(2, project.agentd(['trace', '--export', target, '--json'])).error.code, 'folder_not_empty');
    }
    assert.deepEqual([filesIn(folder), project.read(path.join(folder, 'trace.json'))], [['trace.json'], 'mine']);

    fs.rmSync(path.join(folder, 'trace.json'));
    const blob = project.git('rev-parse', 'agentd/r1:api/new.txt');
    const object = project.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
    fs.renameSync(object, `${object}.away`);
    assert.notEqual(project.agentd(['trace', '--export', folder]).status, 0);
    assert.deepEqual(fs.readdirSync(folder), []);
    fs.renameSync(`${object}.away`, object);
    const { ino } = fs.statSync(folder);
    traceOf(project, '--export', folder);
    assert.deepEqual([fs.statSync(folder).ino, filesIn(folder)], [ino, filesIn(exported(project))]);
  });

  await t.test('and which can be downloaded', async () => {
    const { url, token } = project.connect();
    const response = await fetch(`${url}/api/v1/runs/r1/trace/bundle`, { headers: { authorization: `Bearer ${token}`, connection: 'close' } });
    const file = path.join(project.base, 'bundle.zip');
    fs.writeFileSync(file, Buffer.from(await response.arrayBuffer()));
    execFileSync('python3', ['-m', 'zipfile', '-e', file, project.base]);
    assert.deepEqual(readJson(project.base, 'r1-bundle/trace.json').spans, spans);
    assert.deepEqual(filesIn(path.join(project.base, 'r1-bundle')), filesIn(exported(project)));
  });

  await t.test('as OTLP, with retries only where they may help', async () => {
    const collector = await startCollector(t, { status: 503, headers: { 'retry-after': '0' } }, { drop: true });
    const send = (args, env) => project.start(['trace', '--otlp', ...args], { env: { ...project.env, OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/base/`, ...env } }).done;
    exits(0, await send([], { OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=Basic%20c2VjcmV0==, x-team=a' }));
    const [first, , last] = collector.requests;
    assert.deepEqual([collector.requests.length, last.url, last.headers.authorization, last.headers['x-team']], [3, '/base/v1/traces', 'Basic c2VjcmV0==', 'a']);
    assert.equal(last.text, first.text);
    assert.equal(last.text, project.agentd(['trace', '--format', 'otlp']).stdout);
    const sent = otlpSpans(last.text);
    const ids = new Set(sent.map(({ spanId }) => spanId));
    assert.equal(ids.size, spans.length);
    for (const span of sent) {
      assert.match(`${span.traceId} ${span.spanId} ${span.startTimeUnixNano}`, /^[0-9a-f]{32} (?!0{16})[0-9a-f]{16} \d{19}$/);
      assert.ok(span === sent[0] || ids.has(span.parentSpanId));
    }
    assert.doesNotMatch(last.text, /Two parts|AGENTD_ATTEMPT|not yet/);
    assert.match(project.agentd(['trace', '--format', 'otlp', '--content']).stdout, /Two parts[^]*AGENTD_ATTEMPT/);

        exits(0, await send([`--otlp=${collector.url}/attached`, 'r1']));
    assert.equal(collector.requests.at(-1).url, '/attached/v1/traces');
    assert.match((await send([`--otlp=${collector.url}`, collector.url])).stderr, /one collector/);

for (const [answer, message] of [
      [{ body: { partialSuccess: { rejectedSpans: '2', errorMessage: 'too old' } } }, /rejected 2[^]*too old/],
      [{ status: 500, body: { message: 'broken' } }, /took 0 of \d+ spans; it answered 500: broken/],
      [{ status: 429, headers: { 'retry-after': '3600' } }, /answered 429/],
    ]) {
      collector.requests.length = 0;
      collector.answers.push(answer);
      const { status, stdout, stderr } = await send([], { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/whole` });
      assert.deepEqual([status, collector.requests.map(({ url }) => url)], [1, ['/whole']]);
      assert.match(stdout + stderr, message);
    }
    exits(0, await send([collector.url]));
    assert.equal(collector.requests.at(-1).url, '/v1/traces');
    exits(2, await send([collector.url], { OTEL_EXPORTER_OTLP_HEADERS: 'a=b%0d%0aHost: c' }));
  });
});

test('a call is open while it runs, and has never ended after a crash', async (t) => {
  const script = () => calling('exec', { command: `${signals.sending('up')}; ${signals.awaiting('never')}` });
  const { project, post } = await chatProject(t, { script });
  const signals = new Signals(project);
  await post('Wait');
  await signals.received('up');
  const running = traceOf(project, 'r1');
  assert.deepEqual(running.spans.filter(({ status }) => status === 'open').map(({ kind }) => kind), ['run', 'task', 'attempt', 'phase', 'tool']);
  assert.match(project.agentd(['trace', 'r1']).stdout, /so far[^]*tool exec \[open\]/);
  assert.equal(readJson(exported(project), 'manifest.json').ended, false);

  await killDaemon(project);
  const cutOff = await until(() => traceOf(project, 'r1').spans.find(({ code }) => code === 'never_ended'));
  assert.deepEqual([cutOff.id, cutOff.status], [running.spans.at(-1).id, 'stopped']);
});

test("an outside agent's steps and usage are traced, and a long trace is sent in batches", async (t) => {
  const ran = (command, failed) => JSON.stringify({ type: failed ? 'item.completed' : 'item.started', item: { type: 'command_execution', command, aggregated_output: 'no rule', status: 'failed' } });
  const script = `echo '${ran('make')}'; echo '${ran('make', true)}'; yes '${ran('ls')}' | head -n 2500; ${working}; ${codex.ends(700, 30)}`;
  const { project } = supervise(t, () => ({ agents: { outsider: { script } } }));
  exits(0, project.run({ task: 'Work', verify: ['true'], tasks: [card('api', 'outsider')] }));
  const { summary, spans } = traceOf(project, '--errors');
  assert.deepEqual([summary.tool_calls, summary.input_tokens, summary.output_tokens, summary.cost_usd], [2501, 700, 30, null]);
  assert.match(spans.find(({ kind }) => kind === 'step').detail, /^make: .*no rule/);

  const collector = await startCollector(t);
  exits(0, await project.start(['trace', 'r1', '--otlp', collector.url]).done);
  const sent = collector.requests.flatMap(({ text }) => otlpSpans(text));
  assert.ok(collector.requests.length > 1);
  assert.deepEqual([sent.length, new Set(sent.map(({ spanId }) => spanId)).size], [summary.spans, summary.spans]);
  assert.equal(attributesOf(sent.find(({ name }) => name === 'invoke_agent outsider'))['gen_ai.usage.input_tokens'], '700');
});

test("a request's trace has the agents' and the owner's decisions", async (t) => {
  const { project } = await builtinPlaying(t, teaScript().script);
  const agentd = async (status, ...args) => exits(status, await project.start(args).done);
  await agentd(3, 'ask', words.request);
  await agentd(0, 'approve', 'A001', '--answer', words.answer);
  await agentd(3, 'wait');
  const { summary, spans } = traceOf(project);
  assertTree(spans);
  assert.deepEqual(named(spans, 'approval'), ['question A001 ok', 'plan A002 open']);
  assert.match(spans.find(({ kind }) => kind === 'approval').detail, /^approved by the owner/);
  assert.deepEqual(named(spans, 'decision').slice(0, 3), ['ask_user ok', 'propose_plan error', 'propose_plan ok']);
  const calls = spans.filter(({ kind }) => kind === 'model');
  assert.equal(calls.reduce((sum, { usage }) => sum + usage.input_tokens, 0), summary.input_tokens);

  const sent = otlpSpans(project.agentd(['trace', '--format', 'otlp']).stdout).map(attributesOf);
  assert.equal(sent.reduce((sum, span) => sum + Number(span['gen_ai.usage.input_tokens'] ?? 0), 0), summary.input_tokens, 'no token is counted twice');
  const chat = sent.find((span) => span['gen_ai.operation.name'] === 'chat');
  assert.deepEqual([chat['gen_ai.provider.name'], chat['gen_ai.request.model']], ['mock', 'scripted']);
});

test("a conversation's bundle has its transcript and snapshots", async (t) => {
  const { project, say } = await chatProject(t, { script: replies(calling('write_file', { path: 'a.txt', content: 'kept\n' }), { text: 'Written.' }) });
  await say('Write it');
  const folder = exported(project);
  assert.match(project.read(path.join(folder, 'report.md')), /## user .*\n\nWrite it\n[^]*Written\./);
  assert.match(project.git('--git-dir', path.join(folder, 'run/snapshots.git'), 'log', '--patch', 'snapshots'), /\+kept/);
});

test('checkout, folder and imported runs are traced and exported', async (t) => {
  const project = new Project(t);
  exits(0, project.run({ task: 'Folder', workspace: 'folder', tasks: [worker('notes')] }));
  exits(3, project.run({ task: 'Checkout', workspace: 'checkout', agent: 'none', tasks: [{ id: 'mine', allowed_paths: 'a' }] }));
  project.write({
    '../old/ownership.json': JSON.stringify({ task: 'Old', tasks: [{ task_id: 'T1', session_name: 'a', role: 'Worker', allowed_paths: ['api/**'], status: 'completed' }] }),
    '../old/results/T1-a.json': JSON.stringify({ status: 'completed', summary: 'Done.', required_paths_verified: true, workspace_observed: '/old', files_read: ['api/a'] }),
  });
  exits(0, project.agentd(['import', '../old', '--json']));
  for (const [run, expected] of [['r1', ['notes ok', 'attempt 1 ok']], ['r2', ['mine open']], ['r3', ['T1 ok', 'attempt 1 ok']]]) {
    const { spans } = readJson(exported(project, run), 'trace.json');
    assertTree(spans);
    assert.deepEqual([...named(spans, 'task'), ...named(spans, 'attempt')], expected);
  }
});

test('a research run has its searches, and its bundle the report', async (t) => {
  const { project, research } = await researchProject(t);
  exits(0, await research('--yes'));
  const folder = exported(project);
  const { summary, spans } = readJson(folder, 'trace.json');
  assertTree(spans);
  assert.ok(summary.searches > 0);
  assert.equal(summary.searches, readJson(folder, 'state.final.json').searches.length);
  assert.match(project.read(path.join(folder, 'report.md')), /\[E1\]/);
});

test('a thread is traced and exported', async (t) => {
  const { project, runWith } = await chatProject(t, { config: { default_agent: 'builtin' } });
  exits(0, await runWith({ task: 'Work', tasks: [worker('api')] }));
  const { id } = (await project.api('POST', '/runs/r1/threads', { text: 'Why?' })).body;
  await get(project, `/runs/${id}/wait`);
  const { summary } = readJson(exported(project, id), 'trace.json');
  assert.deepEqual([summary.kind, summary.attempts, summary.model_calls], ['thread', 1, 1]);
});

test("with many tasks the attempts' files are in one, and still replay elsewhere", async (t) => {
  const project = new Project(t);
  const blocked = Array.from({ length: 100 }, (_, at) => worker(`later-${at}`, 'true', { dependencies: ['first'] }));
  exits(1, project.run({ task: 'Many', max_attempts: 1, on_approval: 'fail', tasks: [worker('first', 'false'), ...blocked] }));
  const folder = exported(project);
  assert.deepEqual(filesIn(folder).filter((name) => name.includes('attempts')), ['attempts.jsonl']);
  const elsewhere = new Project(t);
  await replayed(elsewhere, folder);

  const bytes = Buffer.from('{"path": "attempts/../../../1/escaped.md", "text": ""}\n');
  const manifest = readJson(folder, 'manifest.json');
  manifest.files['attempts.jsonl'] = digestOf(bytes);
  project.write({ [path.join(folder, 'attempts.jsonl')]: bytes, [path.join(folder, 'manifest.json')]: JSON.stringify(manifest) });
  assert.equal(exits(2, elsewhere.agentd(['replay', folder, '--json'])).error.code, 'not_a_bundle');
  project.write({ [path.join(folder, 'manifest.json')]: JSON.stringify({ ...manifest, version: 2 }) });
  assert.equal(exits(2, elsewhere.agentd(['replay', folder, '--json'])).error.code, 'bundle_too_new');
});

test('secret values are masked in every output, and token counts are not', async (t) => {
  const secrets = { DEPLOY_TOKEN: 'dpl_4f9a1c77e02b48d6a5c3f1e9b7d20864', DB_PASSWORD: 'Zq7"w\\é/Xk29', PIN_SECRET: '73917391' };
  const cut = `${secrets.DEPLOY_TOKEN.slice(0, 20)}... ...${secrets.DEPLOY_TOKEN.slice(-18)}`;
  const script = replies(
    () => ({ text: leak, ...calling('exec', { command: `cat <<'END'\n${JSON.stringify({ leak })}\nEND` }), usage: { input: 9, output: 73917391 } }),
    () => calling('record_result', { result: { status: 'completed', summary: leak } }),
    { text: 'Done.' },
  );
  const { project, runWith } = await chatProject(t, { script });
  const { token } = project.connect();
  Object.assign(project.env, secrets, { DATABASE_URL: 'postgres://app:Hu7nter2Pw@db/app' });
  const leak = `max_tokens: 4096 ${Object.values(secrets).join(' ')} ${cut} Hu7nter2Pw ${key} ${token}`;
  const check = `cat <<'END'\n${leak}\nEND\nexit 1`;
  exits(1, await runWith({ task: `Use ${secrets.DEPLOY_TOKEN}`, max_attempts: 1, tasks: [card('api', 'builtin', { objective: leak, verify: [check] })] }));
  const exposed = new RegExp(`dpl_4f9a|f1e9b7d20864|Xk29|Hu7nter2Pw| 73917391 (?!out)|${key}|${token}`);
  assert.match(project.agentd(['status', '--json']).stdout, exposed, 'the store has them');

  const folder = exported(project);
  const events = project.read(path.join(folder, 'events.jsonl')).trimEnd().split('\n').map(JSON.parse);
  const outputs = [[], ['--json'], ['--format', 'otlp', '--content'], ['--event', String(events.find(({ type }) => type === 'message.added').seq)]]
    .map((args) => project.agentd(['trace', ...args]).stdout);
  // Without the caller's variables, those of the run's creator still count.
  outputs.push(JSON.stringify(await get(project, '/runs/r1/trace')));
  for (const output of outputs) assert.match(output, /max_tokens: 4096 \[hidden\]/);
  for (const output of [...outputs, ...filesIn(folder).map((name) => project.read(path.join(folder, name)))]) assert.doesNotMatch(output, exposed);
  assert.equal(events.find(({ type }) => type === 'model.called').data.usage.output_tokens, 73917391);
  assert.ok(readJson(folder, 'state.final.json').messages.length > 0);
  assert.ok(readJson(folder, 'manifest.json').masked.includes('state.final.json'));
});

test('the secrets of a copied .env file are masked', (t) => {
  const files = { '.gitignore': '.env*\n', '.env': '\uFEFFexport PAY_SECRET="live_51Habcdefghij"\r\nsome words\r\nREGION=Europe-West-1\r\n', 'web/.env.local': 'DB=postgres://app:Hu7nter2Pw@db\n' };
  const project = new Project(t, { files });
  exits(1, project.run({ task: 'Leak', copy: ['.env', 'web/.env*'], max_attempts: 1, tasks: [worker('a', undefined, { verify: ['cat .env web/.env.local; false'] })] }));
  const folder = exported(project);
  assert.match(project.read(path.join(folder, 'state.final.json')), /PAY_SECRET=\\"\[hidden\].*Europe-West-1.*app:\[hidden\]@db/);
  for (const name of filesIn(folder)) assert.doesNotMatch(project.read(path.join(folder, name)), /live_51|Hu7nter/, name);
});
