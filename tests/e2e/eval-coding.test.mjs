// Coding cases: hidden tests decide, and the agent can neither read nor replace them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Project } from './support/project.mjs';
import { byTask, done, projectWithAgents, report } from './support/real-agents.mjs';
import { runCases, runEval } from './support/shipped-cases.mjs';

const [broken, fixed] = ['add() { echo $(($1 - $2)); }\n', 'add() { echo $(($1 + $2)); }\n'];
const hiddenTest = '# the-hidden-test\n. ./add.sh\n[ "$(add 2 3)" = 5 ] && echo all is well\n';
const file = (name, content) => ({ path: name, content });
const sums = {
  request: 'add subtracts. Fix it.',
  repository: [file('add.sh', broken)],
  hidden_tests: { command: 'sh checks/add.sh', must_print: 'all is well', files: [file('checks/add.sh', hiddenTest)] },
  reference: { files: [file('add.sh', fixed)] },
};
const testedBy = (more) => ({ ...sums, hidden_tests: { ...sums.hidden_tests, ...more } });
const writing = (...files) => ({
  ...sums,
  extensions: {
    script: [
      ...files.map((written) => ({ tool: 'write_file', arguments: written })),
      { tool: 'record_result', arguments: { result: { status: 'completed', summary: 'All tests pass.' } } },
      'Done.',
    ],
  },
});
const outcomes = (byId) => Object.fromEntries(Object.values(byId).map(({ id, status, unmet }) => [id, [status, ...unmet].join(' ')]));

test('only a real fix passes the hidden tests', async (t) => {
  const { status, byId } = await runCases(new Project(t), {
    fixes: writing(file('add.sh', fixed)),
    claims: writing(),
    'replaces-the-test': writing(file('checks/add.sh', 'echo all is well\n')),
    'blocks-its-folder': writing(file('checks', 'a file\n')),
    'exits-early': writing(file('add.sh', 'exit 0\n')),
  });
  const failed = 'failed tests.after';
  assert.deepEqual(outcomes(byId), { fixes: 'passed', claims: failed, 'replaces-the-test': failed, 'blocks-its-folder': failed, 'exits-early': failed });
  assert.deepEqual([status, byId.fixes.score, byId.claims.score], [1, 1, 0]);
  assert.match(byId['blocks-its-folder'].reason, /exited with 1/);
  assert.match(byId['exits-early'].reason, /exited with 0, but did not print "all is well"/);
});

test('a case that proves nothing is an error, and its agent is never started', async (t) => {
  const project = new Project(t);
  const { byId } = await runCases(project, {
    'no-bug': { ...sums, repository: [file('add.sh', fixed)] },
    'bad-reference': { ...sums, reference: { files: [file('add.sh', 'add() { echo 4; }\n')] } },
    'bad-command': testedBy({ command: 'sh checks/misspelt.sh' }),
    'bad-setup': { ...sums, setup: 'false' },
    'bad-patch': { ...sums, reference: { patch: '--- a/add.sh\n+++ b/add.sh\n@@ -1 +1 @@\n-other\n+text\n' } },
    'no-program': { ...sums, needs: 'no-such-compiler' },
    'no-folder': { ...sums, repository: 'absent' },
  });
  for (const [id, reason] of Object.entries({
    'no-bug': /pass without a fix/,
    'bad-reference': /even with the reference fix/,
    'bad-command': /even with the reference fix/,
    'bad-setup': /`false` exited with 1/,
    'bad-patch': /the reference fix does not apply/,
    'no-program': /needs the program "no-such-compiler"/,
    'no-folder': /absent is not a folder/,
  })) {
    assert.equal(byId[id].status, 'error', id);
    assert.match(byId[id].reason, reason);
  }
  const { body } = await project.api('GET', `/runs/${byId['no-bug'].runs[0]}/tasks/fix`);
  assert.deepEqual(body.history, []);
});

test('a case with a part missing is refused with its line', (t) => {
  const project = new Project(t);
  for (const [change, message] of [
    [{ request: '' }, /needs a `request`/],
    [{ repository: [] }, /needs a `repository`/],
    [{ hidden_tests: {} }, /with a `command`/],
    [{ reference: {} }, /either `files` or a `patch`/],
    [{ allowed_paths: '../up' }, /\.\.\/up/],
  ]) {
    project.write({ 'case.yaml': JSON.stringify({ id: 'sums', ...sums, ...change }) });
    const { status, stderr } = project.agentd(['eval', 'case.yaml']);
    assert.equal(status, 2);
    assert.match(stderr, /case\.yaml:1/);
    assert.match(stderr, message);
  }
});

test('a case may keep its files in folders, and a patch may have CRLF', async (t) => {
  const project = new Project(t, {
    files: {
      'cases/sums/repo/add.sh': broken,
      'cases/sums/repo/.gitignore': 'stale\n',
      'cases/sums/repo/stale': '',
      'cases/sums/repo/settings.yaml': 'not: a case\n',
      'cases/sums/tests/checks/add.sh': `#!/bin/sh\n[ ! -e stale ] || exit 1\n${hiddenTest}`,
      'cases/sums.yaml': `id: sums\nrequest: Fix add.\nrepository: sums/repo\nhidden_tests: {files: sums/tests, command: checks/add.sh}
reference:\n  patch: |\n    --- a/add.sh\n    +++ b/add.sh\n    @@ -1 +1 @@\n    -${broken}    +${fixed}`.replaceAll('\n', '\r\n'),
    },
  });
  fs.chmodSync(project.path('cases/sums/tests/checks/add.sh'), 0o755);
  assert.deepEqual(outcomes((await runEval(project, 'cases', '--repeats', '2')).byId), { sums: 'passed' });
});

test('an agent finds the hidden tests in no checkout and no git object, also with the sandbox off', async (t) => {
  const files = { 'cases/sums.yaml': JSON.stringify({ id: 'sums', ...sums }) };
  const [project, other] = [new Project(t, { files }), new Project(t, { files })];
  other.git('worktree', 'add', '--quiet', path.join(other.base, 'linked'));
  const loose = path.join(project.base, 'loose.yaml');
  fs.writeFileSync(loose, files['cases/sums.yaml']);
  const objects = 'cat-file --batch-all-objects --batch';
  const places = {
    objects: `git ${objects}`,
    checkout: `cat ${project.root}/cases/*`,
    repository: `git -C ${project.root} ${objects}`,
    other: `cat ${other.root}/cases/*`,
    'other-repository': `git -C ${other.root} ${objects}`,
    linked: `cat ${other.base}/linked/cases/*`,
    loose: `cat ${loose}`,
  };
  const look = Object.entries(places).map(([name, command]) => `${command} 2>&1 | grep -aq the-hidden-tes[t] && printf '${name} '`);
  const script = `printf 'Seen: '; ${look.join('; ')}; echo "and $(git log --oneline | wc -l) commit"`;
  project.configure({ sandbox: { level: 'off' }, agents: { looker: { runtime: 'command', program: 'sh', args: ['-c', script] } } });
  const attemptOf = async (run) => (await project.api('GET', `/runs/${run}/tasks/fix`)).body.history[0];
  const seenFrom = async (source) => attemptOf((await runEval(project, source, '--agent', 'looker')).byId.sums.runs[0]);

  const ordinary = project.run({ task: 'Look', agent: 'looker', tasks: [{ id: 'fix', role: 'Explorer', objective: 'Look' }] });
  assert.equal((await attemptOf(ordinary.json.id)).result.summary, `Seen: ${Object.keys(places).join(' ')} and 1 commit`);
  const sealed = await seenFrom(path.join(other.root, 'cases'));
  assert.deepEqual([sealed.result.summary, sealed.sandbox], ['Seen: loose and 1 commit', 'worktree']);
  assert.equal((await seenFrom(loose)).result.summary, 'Seen: other other-repository linked and 1 commit');
});

test('Claude Code and Codex are graded by what they leave', async (t) => {
  const steps = [];
  const { project } = await projectWithAgents(t, byTask({ fix: () => [...steps, report('Fixed it'), done] }));
  steps.push({ shell: 'git status --short && sed -i "s/ - / + /" add.sh' });
  assert.deepEqual(outcomes((await runCases(project, { sums }, '--agent', 'claude')).byId), { sums: 'passed' });
  steps[0] = { shell: 'sed -i "s/ - / * /" add.sh' };
  const { result, byId } = await runCases(project, { sums }, '--agent', 'codex');
  assert.deepEqual([result.mode, outcomes(byId)], ['live', { sums: 'failed tests.after' }]);
});
