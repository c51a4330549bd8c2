// The real Codex and Claude Code change a project that we did not write. It needs an npm registry.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { rendezvous, startModel } from '../e2e/support/mock-model.mjs';
import { Project } from '../e2e/support/project.mjs';
import { byTask, runWithAgents, useRealAgents } from '../e2e/support/real-agents.mjs';
import { attemptsOf } from '../e2e/support/runs.mjs';

const release = 'shell-quote@1.7.3';
const sha512 = 'Vpfqwm4EnqGdlsBFNmHhxhElJYrdfcxPThu+ryKS5J8L/fhAwLazFZtq+S+TWZ9ANj2piSQLGj6NQg+lKPmxrw==';

// This release loses empty arguments: quote(['a', '', 'b']) gives "a  b".
const fixEmptyArguments = `sed -i "s/^        if (s && typeof s === 'object') {$/        if (s === '') return \\"''\\";\\n&/" index.js`;
const emptyArgumentsTest = `var test = require('tape');
var shell = require('../');

test('empty arguments', function (t) {
    t.equal(shell.quote(['a', '', 'b']), "a '' b");
    t.deepEqual(shell.parse(shell.quote(['a', '', 'b'])), ['a', '', 'b']);
    t.end();
});
`;
const pipeline = `var parse = require('./').parse;

module.exports = function (line) {
    return parse(line).reduce(function (commands, word) {
        if (word.op === '|') commands.push([]);
        else commands[commands.length - 1].push(word);
        return commands;
    }, [[]]);
};
`;
const pipelineTest = `var test = require('tape');
var pipeline = require('../pipeline');

test('pipeline', function (t) {
    t.deepEqual(pipeline('ls -l | wc'), [['ls', '-l'], ['wc']]);
    t.deepEqual(pipeline('echo "a | b"'), [['echo', 'a | b']]);
    t.end();
});
`;
const newAssertions = 4;

/** The project's HOME is empty, so npm is told how this machine reaches its registry. */
function registrySettings() {
  const passed = Object.entries(process.env).filter(([name]) => /^(npm_config_.*|(https?|no)_proxy|node_extra_ca_certs)$/i.test(name));
  return { npm_config_userconfig: path.join(os.homedir(), '.npmrc'), ...Object.fromEntries(passed) };
}

function passingAssertions(tap) {
  assert.doesNotMatch(tap, /^not ok/m);
  return Number(tap.match(/^# pass +(\d+)$/m)[1]);
}

test(`two real agents change ${release}, its own tests pass, and the change lands`, async (t) => {
  const project = new Project(t, { files: { '.gitignore': 'node_modules\n' }, commit: false });
  Object.assign(project.env, registrySettings());
  const run = (program, ...args) => execFileSync(program, args, { cwd: project.root, env: project.env, encoding: 'utf8' });
  const tarball = path.join(project.base, run('npm', 'pack', release, '--silent', '--pack-destination', project.base).trim());
  assert.equal(createHash('sha512').update(fs.readFileSync(tarball)).digest('base64'), sha512);
  run('tar', 'xzf', tarball, '--strip-components=1');
  run('npm', 'install', '--ignore-scripts');
  project.commit(`Import ${release}`);
  const before = passingAssertions(run('npm', 'test'));

  const together = rendezvous(2);
  const finish = (summary) => ({ mcp: 'record_result', args: { result: { status: 'completed', summary } } });
  const expecting = (pattern, step) => ({ results }) => {
    assert.match(results.at(-1), pattern);
    return step;
  };
  const model = await startModel(t, byTask({
    empty: [
      { mcp: 'get_task' },
      expecting(/Keep empty arguments/, { write: 'test/empty.js', content: emptyArgumentsTest }),
      { shell: 'node test/empty.js' },
      expecting(/# fail +2/, { shell: fixEmptyArguments }),
      together(finish('quote() keeps empty arguments')),
      { text: 'Done.' },
    ],
    pipeline: [
      { mcp: 'get_task' },
      expecting(/Split a line/, { write: 'pipeline.js', content: pipeline }),
      { write: 'test/pipeline.js', content: pipelineTest },
      { shell: 'node test/pipeline.js' },
      expecting(/# pass +2/, { mcp: 'get_task' }),
      together(finish('Added pipeline()')),
      { text: 'Done.' },
    ],
    review: [
      ({ prompt }) => ({ shell: prompt.match(/`(git diff \w+)`/)[1] }),
      expecting(/s === ''[^]*pipeline\.js/, {
        mcp: 'record_finding',
        args: { finding: { severity: 'P2', title: 'pipeline() is not in the readme', file: 'pipeline.js', line: 3 } },
      }),
      finish('One small point'),
      { text: 'Done.' },
    ],
  }));
  useRealAgents(project, model);

  const outcome = await runWithAgents(project, {
    task: 'Keep empty arguments and split pipelines',
    max_attempts: 1,
    timeout: '5m',
    tasks: [
      { id: 'empty', agent: 'codex', objective: 'Keep empty arguments in quote()', allowed_paths: ['index.js', 'test/empty.js'] },
      { id: 'pipeline', agent: 'claude', objective: 'Split a line at its pipes', allowed_paths: ['pipeline.js', 'test/pipeline.js'] },
      { id: 'review', agent: 'claude', role: 'Reviewer', objective: 'Review the change', dependencies: ['empty', 'pipeline'] },
    ],
  });
  assert.equal(outcome.status, 0, outcome.stderr);
  const { id, base, settings, gates } = outcome.run;
  assert.deepEqual([settings.setup, settings.verify], [['npm ci'], ['npm test']]);
  assert.deepEqual([gates.verify_complete.basis, gates.final_delivery.status], ['observed', 'passed']);
  assert.equal((await attemptsOf(project, outcome.run, 'empty'))[0].result.summary, 'quote() keeps empty arguments');
  assert.deepEqual((await project.api('GET', `/runs/${id}/findings`)).body.items.map(({ worker }) => worker), ['pipeline']);
  assert.equal(passingAssertions((await project.api('GET', `/runs/${id}/log`)).body.text), before + newAssertions);

  const landed = project.agentd(['land']);
  assert.equal(landed.status, 0, landed.stderr);
  assert.equal(project.git('diff', '--name-only', base, 'main'), 'index.js\npipeline.js\ntest/empty.js\ntest/pipeline.js');
  assert.equal(project.git('status', '--porcelain'), '');
  assert.equal(passingAssertions(run('npm', 'test')), before + newAssertions);
  t.diagnostic(`${release}: ${before} assertions before, ${before + newAssertions} after`);
});
