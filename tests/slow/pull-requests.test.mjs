// What `agentd pr` refuses, and the rarer turns of its watch.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { killDaemon } from '../e2e/support/crashes.mjs';
import { failing, needsGh, passing, withGitHub } from '../e2e/support/pull-requests.mjs';
import { byTask, exits, reporting, worker } from '../e2e/support/runs.mjs';
import { daemonPid } from '../e2e/support/supervision.mjs';

const branches = (github, owner) => github.git(['branch', '--format=%(refname:short)'], owner).split('\n');

test('nothing is pushed for a run that may not deliver, or for bad options', needsGh, async (t) => {
  const { project, github, agentd, complete, refused } = await withGitHub(t);
  exits(1, project.run({ task: 'Broken', max_attempts: 1, tasks: [worker('api', 'false')] }));
  await refused(1, 'gates_not_passed', '--watch');
  complete([worker('api', 'true')]);
  await refused(1, 'nothing_to_push');
  complete(undefined, { verify: [] });
  await refused(1, 'not_verified');
  for (const flags of [['--branch', 'main'], ['--branch', '+a:b'], ['--branch', 'HEAD'], ['--branch', 'refs/heads/a'],
    ['--repo', 'shop'], ['--interval', '1s'], ['--watch', '--max-rounds', '-1'], ['--watch', '--timeout', 'soon']]) {
    await refused(2, 'invalid_argument', '--unverified', ...flags);
  }
  await refused(2, 'no_target', '--unverified', '--base', 'release');
  await refused(2, 'no_remote', '--unverified', '--remote', 'elsewhere');
  assert.equal((await project.api('POST', '/runs/r3/pull-requests/sync')).body.code, 'no_pull_request');
  assert.deepEqual(branches(github), ['main']);
  exits(0, await agentd('pr', '--unverified', '--draft', '--title', '--Mine'));
  assert.deepEqual([github.pulls[0].title, github.pulls[0].draft], ['--Mine', true]);
});

test('a missing gh, sign-in or remote is named before anything is pushed', needsGh, async (t) => {
  const { project, github, complete, refused } = await withGitHub(t);
  complete();
  project.env.GH_TOKEN = 'expired';
  assert.match(await refused(2, 'github_sign_in'), /gh auth login/);
  project.env.GH_TOKEN = '';
  await refused(2, 'github_sign_in');
  const programs = path.join(project.base, 'only-git');
  fs.mkdirSync(programs);
  fs.symlinkSync('/usr/bin/git', path.join(programs, 'git'));
  project.env.PATH = programs;
  await refused(2, 'tool_missing');
  project.git('remote', 'remove', 'origin');
  await refused(2, 'no_remote');
  assert.deepEqual(branches(github), ['main']);
});

test('unpushed commits are published only when asked for, and uncommitted work never', needsGh, async (t) => {
  const { project, github, agentd, complete, refused } = await withGitHub(t);
  project.write({ 'notes.txt': 'private' });
  complete(undefined, { base: 'working-tree' });
  assert.match(await refused(1, 'base_not_pushed', 'r1', '--include-base'), /working tree/);
  project.commit('Not pushed');
  complete();
  assert.match(await refused(1, 'base_not_pushed', 'r2'), /--include-base/);
  assert.deepEqual(branches(github), ['main']);
  exits(0, await agentd('pr', 'r2', '--include-base'));
  assert.deepEqual(branches(github), ['agentd/r2', 'main']);
});

test("another's branch is left alone, the pre-push hook is obeyed, and an open pull request is taken up", needsGh, async (t) => {
  const { project, github, agentd, complete, refused } = await withGitHub(t);
  project.git('push', '--quiet', 'origin', 'main:refs/heads/agentd/r1');
  const run = complete();
  await refused(1, 'branch_taken');
  const hook = project.path('.git/hooks/pre-push');
  fs.writeFileSync(hook, '#!/bin/sh\necho found a key; exit 1\n', { mode: 0o755 });
  assert.match(await refused(1, 'push_failed', '--branch', 'export'), /found a key/);
  fs.rmSync(hook);
  project.git('push', '--quiet', 'origin', 'agentd/r1:export');
  const pull = github.open({ head: 'export', body: 'My own words' });
  assert.equal(exits(0, await agentd('pr', '--watch', '--interval', '10ms')).items[0].number, 1);
  assert.deepEqual([github.pulls.length, pull.body, github.tip('agentd/r1')], [1, 'My own words', run.base]);

  await refused(1, 'already_published', '--branch', 'other');
  pull.state = 'closed';
  assert.equal(exits(1, await agentd('pr')).state, 'closed');
  assert.equal(exits(0, await agentd('pr', '--branch', 'other')).items[0].number, 2);
});

test("a fork's branch is pushed to the fork, and a long report is cut to fit", needsGh, async (t) => {
  const { project, github, agentd, complete } = await withGitHub(t);
  project.git('remote', 'rename', 'origin', 'upstream');
  github.addRemote('origin', 'me');
  complete([worker('api', `mkdir api; for n in $(seq 400); do echo > api/${'long'.repeat(50)}$n; done`)]);
  exits(0, await agentd('pr'));
  assert.deepEqual([branches(github, 'me'), branches(github), github.pulls[0].owner], [['agentd/r1', 'main'], ['main'], 'me']);
  assert.match(github.pulls[0].body, /final_delivery[^]*`agentd report r1` prints all of it/);
});

test('with a pull request for each Worker, a failure goes to the Worker of its branch', needsGh, async (t) => {
  const { project, github, counting, complete, watch, valueAt, refused } = await withGitHub(t);
  const run = complete([counting('api'), counting('web')]);
  github.checks = (sha) => [valueAt(sha, 'web') === 1 ? failing('api/value.txt is missing') : passing];
  const { items } = exits(0, await watch('--per-worker'));
  assert.deepEqual(items.map(({ branch, rounds }) => [branch, rounds]), [['agentd/r1-api', 0], ['agentd/r1-web', 1]]);
  assert.deepEqual(items.map(({ branch }) => github.git(['diff', '--name-only', run.base, branch])), ['api/value.txt', 'web/value.txt']);
  assert.equal(github.git(['rev-list', '--count', 'main..agentd/r1-web']), '2');
  assert.match(github.pulls[0].body, /not for this part alone/);

  complete([counting('api'), { id: 'format', command: 'echo >> api/value.txt', allowed_paths: ['api/**'], dependencies: ['api'] }]);
  assert.match(await refused(1, 'cannot_split', 'r2', '--per-worker'), /api\/value.txt was changed by format, api/);
  assert.equal(project.git('ls-remote', 'origin', '*r2*'), '');
});

test('a Worker whose first file comes during the watch is not left out of its green', needsGh, async (t) => {
  const { project, agentd, counting, complete, watch } = await withGitHub(t);
  complete([counting('api'), worker('docs', '[ $AGENTD_ATTEMPT = 1 ] || { mkdir docs; echo 2 > docs/value.txt; }')]);
  exits(0, await watch('--per-worker'));
  exits(0, await agentd('retry', 'docs'));
  const { body } = await project.api('POST', '/runs/r1/pull-requests/sync');
  assert.equal(body.state, 'waiting');
  assert.match(body.items[0].reason, /docs now has changes too/);
  assert.deepEqual(exits(0, await watch()).items.map(({ branch }) => branch), ['agentd/r1-api', 'agentd/r1-docs']);
});

test('a daemon that is killed as it pushes or opens repeats and loses nothing', needsGh, async (t) => {
  const { project, github, signals, agentd, complete, watch, findings, valueAt } = await withGitHub(t);
  complete();
  github.checks = (sha) => [valueAt(sha) === 2 ? passing : failing('broken')];
  async function killedAfterPush(name, command) {
    const hook = path.join(github.folder(), 'hooks/post-receive');
    fs.writeFileSync(hook, `#!/bin/sh\n${signals.sending(name)}\n${signals.awaiting(`${name}-over`)}\n`, { mode: 0o755 });
    const ending = command();
    await signals.received(name);
    await killDaemon(project);
    fs.rmSync(hook);
    signals.send(`${name}-over`);
    exits(1, await ending);
  }
  await killedAfterPush('first', () => agentd('pr', '--per-worker'));
  const first = github.tip('agentd/r1-api');

  github.outage = (request) => void (request === 'POST /repos/acme/shop/pulls' && process.kill(daemonPid(project), 'SIGKILL'));
  exits(1, await agentd('pr'));
  github.outage = () => undefined;
  await killedAfterPush('rework', watch);
  const second = github.tip('agentd/r1-api');

  const { items: [pull] } = exits(0, await watch());
  project.connect();
  assert.deepEqual([github.pulls.length, pull.commit, pull.rounds, (await findings()).length], [1, second, 1, 1]);
  assert.equal(github.git(['rev-list', 'main..agentd/r1-api']), `${second}\n${first}`);
});

test('a pull request that replaces a closed one takes over its findings', needsGh, async (t) => {
  const { project, github, agentd, complete, watch, findings, valueAt } = await withGitHub(t);
  complete(undefined, { max_rounds: 1 });
  exits(0, await agentd('pr'));
  github.say(github.pulls[0].comments, 'maintainer', 'Count on');
  github.checks = (sha) => [valueAt(sha) === 3 ? passing : failing('broken')];
  exits(1, await watch());
  github.pulls[0].state = 'closed';

  assert.match(exits(3, await watch('--branch', 'again')).items[0].reason, /F1 stays open/);
  assert.deepEqual([valueAt('again'), (await findings()).map(({ status }) => status)], [3, ['open', 'resolved', 'resolved']]);
  project.agentd(['resolve', 'F1']);
  exits(0, await watch());
});

test('rounds are counted across watches, and each gets the newest log', needsGh, async (t) => {
  const { github, complete, watch, findings, promptOf, valueAt } = await withGitHub(t);
  complete(undefined, { max_rounds: 1 });
  github.checks = (sha) => [valueAt(sha) === 3 ? passing : failing(`got ${valueAt(sha)}`)];
  for (let again = 0; again < 2; again++) assert.match(exits(1, await watch()).items[0].reason, /after 1 round of rework/);
  assert.equal(valueAt('agentd/r1'), 2);
  exits(0, await watch('--max-rounds', '2'));
  assert.match(promptOf('api', 3), /> got 2/);
  assert.equal((await findings()).length, 1);
});

test("neither a Worker's nor a Reviewer's word closes a failed check, nor does skipping it", needsGh, async (t) => {
  const { project, github, counting, complete, watch, findings, valueAt } = await withGitHub(t);
  const claim = reporting({ summary: 'Fixed', resolved_findings: ['F1'] });
  complete([counting('api', claim), { id: 'judge', role: 'Reviewer', dependencies: ['api'], command: claim }]);
  github.checks = (sha) => [{ name: 'lint', conclusion: 'success' }, valueAt(sha) === 1 ? failing() : { name: 'tests', conclusion: 'skipped' }];
  exits(0, await project.start(['pr']).done);
  assert.equal((await project.api('POST', '/runs/r1/pull-requests/sync')).body.state, 'reworking');
  assert.deepEqual(byTask(exits(3, project.agentd(['wait', '--json'])), 'attempts'), { api: 2, judge: 2 });
  assert.equal(valueAt('agentd/r1'), 1, 'the daemon pushes nothing by itself');
  exits(3, await watch('--timeout', '1s'));
  assert.deepEqual([valueAt('agentd/r1'), (await findings())[0].status], [2, 'open']);
  github.checks = () => [passing];
  exits(0, await watch());
});

test('rework that changes nothing, or fails the gates, is not pushed', needsGh, async (t) => {
  const { github, agentd, complete, counting, watch } = await withGitHub(t);
  github.checks = () => [failing('broken')];
  const idle = complete([worker('api')]);
  assert.match(exits(1, await watch()).items[0].reason, /rework has brought nothing new/);
  const straying = complete([counting('api', '[ $AGENTD_ATTEMPT = 1 ] || echo > ci.yml')]);
  assert.match(exits(1, await agentd('pr', 'r2', '--watch')).items[0].reason, /r2 is failed: .*ci.yml/);
  assert.deepEqual([github.tip('agentd/r1'), github.tip('agentd/r2')], [idle.tip, straying.tip]);
  complete(undefined, { max_attempts: 1 });
  assert.match(exits(1, await agentd('pr', 'r3', '--watch')).items[0].reason, /"tests" fails .*, but r3 is failed/);
});

test('a failure that no Worker owns waits for the owner to name one', needsGh, async (t) => {
  const { project, github, counting, complete, watch, promptOf, valueAt } = await withGitHub(t);
  complete([counting('api'), counting('web')]);
  github.statuses = (sha) => [{ context: 'deploy', state: valueAt(sha, 'web') === 2 ? 'success' : 'error', description: 'No start' }];
  assert.match(exits(3, await watch()).items[0].reason, /no Worker owns that/);
  project.agentd(['approve', 'A001', '--worker', 'web']);
  exits(0, await watch());
  assert.match(promptOf('web', 2), /"deploy" fails[^]*> No start/);
});

test('a comment waits while its author\'s access is unknown, and an outage loses nothing', needsGh, async (t) => {
  const { github, agentd, complete, watch, findings } = await withGitHub(t);
  complete();
  exits(0, await agentd('pr'));
  const [pull] = github.pulls;
  for (let count = 0; count < 100; count++) github.say(pull.comments, 'visitor', 'Me too');
  github.say(pull.comments, 'maintainer', 'On the second page');
  github.say(pull.reviews, 'maintainer', 'And in a review', { state: 'CHANGES_REQUESTED' });
  github.permissions.maintainer = 403;
  assert.match(exits(3, await watch()).items[0].reason, /not known whether they have write access/);
  assert.deepEqual(await findings(), []);

  github.permissions.maintainer = 'admin';
  let outages = 2;
  github.outage = (request) => request.endsWith('/permission') && outages-- > 0 && 502;
  const [one, other] = await Promise.all([watch(), watch()]);
  assert.deepEqual([exits(3, one).items[0].rounds, exits(3, other).items[0].rounds, (await findings()).length], [1, 1, 2]);
  github.say(pull.reviews, 'maintainer', 'Thanks', { state: 'APPROVED' });
  exits(0, await watch());
  assert.deepEqual((await findings()).map(({ status }) => status), ['resolved', 'resolved']);
});

test('no check, an unfinished or invalid workflow, or a cancelled check is not green', needsGh, async (t) => {
  const { project, github, agentd, complete, watch } = await withGitHub(t);
  complete();
  exits(0, await agentd('pr'));
  const settled = async () => {
    await project.api('POST', '/runs/r1/pull-requests/sync');
    return (await project.api('POST', '/runs/r1/pull-requests/sync')).body.state;
  };
  github.checks = () => [];
  assert.equal(await settled(), 'checking');
  github.checks = () => [passing, { name: 'tests', conclusion: 'cancelled' }];
  assert.equal(await settled(), 'waiting');
  github.checks = () => [passing];
  github.workflows = () => [{ name: 'CI', conclusion: null }];
  assert.equal(await settled(), 'checking');
  github.workflows = () => [{ name: '.github/workflows/ci.yml', conclusion: 'failure', check_suite_id: 2 }];
  assert.equal(await settled(), 'waiting');
  github.workflows = () => [{ name: 'Its job has been rerun', conclusion: 'failure', check_suite_id: 1 }];
  assert.equal(await settled(), 'green');
  let looks = 0;
  github.statuses = () => {
    if (++looks === 3) github.pulls[0].state = 'merged';
    return [];
  };
  assert.equal(exits(0, await watch('--until-closed')).state, 'merged');
});

test('a run that was reworked for its pull request replays without GitHub', needsGh, async (t) => {
  const { project, github, agentd, counting, complete, watch, valueAt, refused } = await withGitHub(t);
  complete([counting('api'), counting('web')]);
  github.checks = (sha) => ['api', 'web'].map((name) => ({ ...(valueAt(sha, name) === 3 ? passing : failing(`${name}/value.txt`)), name }));
  exits(0, await watch());
  const asked = github.requests.length;
  assert.equal(exits(0, await agentd('replay', 'r1')).replay.status, 'identical');
  await refused(1, 'run_is_replay', 'r2');
  assert.equal(github.requests.length, asked);
  exits(0, project.agentd(['delete', 'r1']));
});
