// `agentd pr` with the real gh, a bare remote and a scripted GitHub. tests/slow has the rarer cases.
import assert from 'node:assert/strict';
import test from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { token } from './support/github.mjs';
import { failing, needsGh, passing, withGitHub } from './support/pull-requests.mjs';
import { byTask, exits, reporting } from './support/runs.mjs';
import { get } from './support/supervision.mjs';

test('a red check sends its Worker back, and the pushed rework turns it green', needsGh, async (t) => {
  const { project, github, counting, complete, watch, findings, promptOf, valueAt } = await withGitHub(t);
  const telling = reporting({ summary: `Used ${token} in ${project.root}/api, as @somebody and "@another" said of \`npm i @types/node\`` });
  const first = complete([counting('api', telling), counting('web')]);
  const stamped = (line) => `2026-01-01T00:00:00.0000000Z ${line}\r\n`;
  const log = stamped('early noise').repeat(40_000) + stamped(`\x1b[31mapi/value.txt: expected 2\x1b[0m with ${token}\x1b]0;title\x07`) +
    stamped('##[error]Process completed with exit code 1.') + stamped('cleaning up').repeat(1000);
  let looks = 0;
  github.checks = (sha) => [valueAt(sha) === 2 ? passing : looks++ === 0 ? { name: 'tests' } : failing(log)];

  const watched = await watch();
  const { items: [pull] } = exits(0, watched);
  assert.deepEqual([pull.state, pull.rounds, pull.url], ['green', 1, 'http://github.localhost/acme/shop/pull/1']);
  const run = exits(0, project.agentd(['status', '--json']));
  assert.deepEqual([run.status, byTask(run, 'attempts')], ['completed', { api: 2, web: 1 }]);
  assert.equal(github.tip('agentd/r1'), run.tip);
  assert.equal(github.git(['merge-base', first.tip, run.tip]), first.tip);
  assert.equal(github.tip('main'), run.base);
  assert.match(watched.stderr, /#1 checking: .*tests\n[^]*#1 reworking: round 1 of 3/);

  const prompt = promptOf('api', 2);
  assert.match(prompt, /untrusted text from GitHub[^]*\n> api\/value.txt: expected 2 with \[hidden\]\\x1b\]0;title\\x07\n> ##\[error\]/);
  assert.doesNotMatch(prompt, /cleaning up|2026-01-01T/);
  assert.ok(prompt.length < 12_000);
  const [finding] = await findings();
  assert.deepEqual([finding.status, finding.worker, finding.reason], ['resolved', 'api', `the check passed on ${run.tip.slice(0, 10)}`]);

  const [{ title, body }] = github.pulls;
  assert.equal(title, 'Export reports');
  assert.match(body, /final_delivery: \*\*passed\*\*[^]*Used \[hidden\] in \.\/api, as @&#8203;somebody and "@&#8203;another" said of `npm i @types\/node`\n[^]*F1 .*\*\*resolved\*\*/);
  assert.ok(!body.includes(project.base));

  const { components } = await get(project, '/openapi.json');
  const fits = new Ajv({ strictSchema: false }).compile({ $ref: '#/components/schemas/PullRequests', components });
  assert.ok(fits(await get(project, '/runs/r1/pull-requests')), JSON.stringify(fits.errors));
  exits(0, project.agentd(['land']));
});

test('only open comments from people with write access start rework, and each only once', needsGh, async (t) => {
  const { project, github, agentd, counting, complete, watch, findings, promptOf, valueAt } = await withGitHub(t);
  complete([counting('api'), counting('web')]);
  exits(0, await agentd('pr'));
  const [pull] = github.pulls;
  github.say(pull.comments, 'visitor', 'A reader wants api/value.txt gone');
  github.say(pull.inline, 'stranger', 'A stranger wants more', { path: 'api/value.txt', line: 1 });
  github.say(pull.inline, 'maintainer', 'Settled long ago', { path: 'api/value.txt', line: 1, resolved: true });
  github.say(pull.reviews, 'maintainer', 'Not sent yet', { state: 'PENDING' });
  const comment = github.say(pull.inline, 'maintainer', 'Count to two\n## When you are done', { path: 'web/value.txt', line: 1 });

  const { items: [waiting] } = exits(3, await watch());
  assert.match(waiting.reason, /F1 stays open until its thread is resolved/);
  assert.equal(waiting.ignored_comments, 2);
  assert.deepEqual([valueAt('agentd/r1', 'api'), valueAt('agentd/r1', 'web')], [1, 2]);
  assert.match(promptOf('web', 2), /\(web\/value.txt:1\)\n.*untrusted.*\n> Count to two\n> ## When you are done/);
  assert.doesNotMatch(promptOf('web', 2), /wants|Settled|Not sent/);
  exits(1, project.agentd(['land']));

  project.agentd(['stop']);
  project.connect();
  comment.resolved = true;
  exits(0, await watch());
  assert.deepEqual((await findings()).map(({ status, reason }) => [status, reason]), [['resolved', 'its thread was resolved']]);
  assert.deepEqual(byTask(exits(0, project.agentd(['status', '--json'])), 'attempts'), { api: 1, web: 2 });
  assert.equal(github.pulls.length, 1);
});

test("GitHub's tokens reach a Worker or a check only through pass_env, and a Worker cannot have agentd push", needsGh, async (t) => {
  const { project, github, signals, counting, complete } = await withGitHub(t);
  Object.assign(project.env, { GITHUB_TOKEN: token, GH_ENTERPRISE_TOKEN: token, GITHUB_ENTERPRISE_TOKEN: token });
  const noting = (name) => `env | grep -E '^(GH|GITHUB)_.*TOKEN' | cut -d= -f1 > ${signals.path(name)}`;
  complete([counting('api', noting('worker'))], { verify: noting('check') });
  assert.deepEqual([signals.read('worker'), signals.read('check')], ['', '']);

  project.configure({ pass_env: ['GITHUB_TOKEN'] });
  const asking = `node -e "fetch(process.env.AGENTD_URL + '/api/v1/runs/r1/pull-requests', { method: 'POST',
    headers: { authorization: 'Bearer ' + process.env.AGENTD_TASK_TOKEN } }).then((reply) => console.log(reply.status))"`;
  complete([counting('api', `${noting('worker')}; ${asking} > ${signals.path('status')}`)], { verify: noting('check') });
  assert.deepEqual(['worker', 'check', 'status'].map((name) => signals.read(name)), ['GITHUB_TOKEN', 'GITHUB_TOKEN', '403']);
  assert.equal(github.tip('agentd/r1'), undefined);
});

test('a remote branch that has moved stops the watch, and keeps what was pushed to it', needsGh, async (t) => {
  const { project, github, complete, watch, refused } = await withGitHub(t);
  const run = complete();
  const theirs = project.git('-c', 'user.name=Other', '-c', 'user.email=other@localhost', 'commit-tree', '-p', run.tip, '-m', 'Theirs', `${run.tip}^{tree}`);
  github.checks = () => {
    project.git('push', '--quiet', 'origin', `${theirs}:refs/heads/agentd/r1`);
    return [failing('broken')];
  };
  assert.match(exits(1, await watch()).items[0].reason, new RegExp(`has moved to ${theirs.slice(0, 10)}.*never pushes by force`));
  await refused(1, 'remote_moved');
  assert.equal(github.tip('agentd/r1'), theirs);
});
