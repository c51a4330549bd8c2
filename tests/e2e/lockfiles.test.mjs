// Lockfiles: who may write one, and how a conflict in one is solved. The package managers are real and offline.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import test from 'node:test';
import { Project, sourceRoot } from './support/project.mjs';
import { Signals, attemptsOf, changedBy, exits } from './support/runs.mjs';
import { inTurn } from './support/worktrees.mjs';

const manifest = (name, more) => `${JSON.stringify({ name, version: '1.0.0', ...more }, null, 2)}\n`;
const managers = {
  npm: { lockfile: 'package-lock.json', install: 'npm install' },
  pnpm: { lockfile: 'pnpm-lock.yaml', install: 'pnpm install --no-frozen-lockfile' },
};

function workspace(t, manager) {
  const project = new Project(t, {
    commit: false,
    files: {
      '.gitignore': 'node_modules/\n',
      'package.json': manifest('root', { workspaces: ['packages/*'] }),
      'pnpm-workspace.yaml': 'packages: ["packages/*"]\n',
      'packages/a/package.json': manifest('a'),
      'packages/b/package.json': manifest('b'),
      ...Object.fromEntries(['left', 'right'].flatMap((name) => [
        [`libs/${name}/package.json`, manifest(name)], [`libs/${name}/index.js`, `module.exports = '${name}';\n`],
      ])),
    },
  });
  Object.assign(project.env, {
    PATH: `${project.env.PATH}:${path.join(sourceRoot, 'tests/node_modules/.bin')}`,
    npm_config_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false',
  });
  const installed = spawnSync('sh', ['-c', managers[manager].install], { cwd: project.root, env: project.env, encoding: 'utf8' });
  assert.equal(installed.status, 0, installed.stdout + installed.stderr);
  project.commit('Start');
  return project;
}

/** Two Workers that each run `change` once both have started, so that neither sees the other's work. */
function racing(project, change) {
  const signals = new Signals(project);
  return [['a', 'b'], ['b', 'a']].map(([id, other]) => ({
    id, allowed_paths: [`packages/${id}/**`], command: `${signals.sending(id)}; ${signals.awaiting(other)}; ${change(id)}`,
  }));
}

for (const [manager, { lockfile, install }] of Object.entries(managers)) {
  test(`two Workers add ${manager} dependencies at once, and the lockfile is regenerated`, async (t) => {
    const project = workspace(t, manager);
    const library = { a: 'left', b: 'right' };
    const adds = (id) => `echo '${manifest(id, { dependencies: { [library[id]]: `file:../../libs/${library[id]}` } })}' > packages/${id}/package.json && ${install}`;
    const verify = ['a', 'b'].map((id) => `cd packages/${id} && node -e 'require("${library[id]}")'`);
    const run = exits(0, project.run({ task: 'Depend', max_attempts: 1, verify, tasks: racing(project, adds) }));
    assert.deepEqual(changedBy(project, run), [lockfile, 'packages/a/package.json', 'packages/b/package.json'].sort());
    const warnings = (await Promise.all(['a', 'b'].map((id) => attemptsOf(project, run, id)))).flatMap(([attempt]) => attempt.audit.warnings);
    assert.deepEqual(warnings.map(({ reason, path }) => [reason, path]), [['Regenerated after a merge conflict', lockfile]]);
  });

  test(`what ${manager} installed is kept for the next task, until a file that it took changes`, async (t) => {
    const project = workspace(t, manager);
    project.write({ 'packages/a/package.json': manifest('a', { dependencies: { left: 'file:../../libs/left' } }), 'packages/a/main.js': '' });
    assert.equal(spawnSync('sh', ['-c', install], { cwd: project.root, env: project.env }).status, 0);
    project.commit('Depend');
    const task = (id, expected, command) => ({ id, allowed_paths: ['**'], command: `(cd packages/a && node -p 'require("left")' | grep -x ${expected}) && ${command}` });
    const tasks = inTurn(task('edits', 'left', 'echo 1 > packages/a/main.js'),
      task('renames', 'left', 'sed -i s/left/changed/ libs/left/index.js'), task('looks', 'changed', 'true'));
    const run = exits(0, project.run({ task: 'Reuse', max_attempts: 1, tasks }));
    assert.match(project.agentd(['logs', `${run.id}/renames`]).stdout, /== setup: what it made in this worktree before is unchanged/);
  });
}

test('two Workers add cargo dependencies at once, and the lockfile is regenerated', async (t) => {
  const crate = (folder) => [
    [`${folder}/Cargo.toml`, `[package]\nname = "${path.basename(folder)}"\nversion = "1.0.0"\n[dependencies]\n`], [`${folder}/src/lib.rs`, ''],
  ];
  const files = Object.fromEntries(['packages/a', 'packages/b', 'libs/left', 'libs/right'].flatMap(crate));
  const project = new Project(t, { files: { ...files, 'Cargo.toml': '[workspace]\nmembers = ["packages/*"]\n' } });
  project.env.CARGO_NET_OFFLINE = 'true';
  assert.equal(spawnSync('cargo', ['generate-lockfile'], { cwd: project.root, env: project.env }).status, 0);
  project.commit('Lock');
  const adds = (id, name = { a: 'left', b: 'right' }[id]) =>
    `echo '${name} = { path = "../../libs/${name}" }' >> packages/${id}/Cargo.toml && cargo update --workspace`;
  const run = exits(0, project.run({ task: 'Depend', max_attempts: 1, verify: 'cargo fetch --locked', tasks: racing(project, adds) }));
  assert.match(project.git('show', `${run.branch}:Cargo.lock`), /name = "left"[^]*name = "right"/);
  assert.match(project.agentd(['logs', 'a']).stdout + project.agentd(['logs', 'b']).stdout, /== regenerate: cargo update/);
});

/** Two Workers conflict in a lockfile, and "npm" is this script. Gives the attempt that failed. */
async function failsToRegenerate(t, script, change) {
  const files = { 'package.json': '{}\n', 'package-lock.json': 'base\n', 'packages/a/package.json': '{}\n', 'packages/b/package.json': '{}\n' };
  const project = new Project(t, { files });
  project.write({ '../bin/npm': `#!/bin/sh\n${script}\n` });
  spawnSync('chmod', ['+x', `${project.base}/bin/npm`]);
  project.env.PATH = `${project.base}/bin:${project.env.PATH}`;
  const tasks = racing(project, (id) => `echo ${id} > package-lock.json; ${change(id)}`);
  const run = project.run({ task: 'Conflict', setup: [], max_attempts: 1, tasks }).json;
  const attempts = (await Promise.all(['a', 'b'].map((id) => attemptsOf(project, run, id)))).flat();
  assert.deepEqual(attempts.map(({ code }) => code).sort(), ['', 'merge_conflict']);
  assert.match(project.git('show', `${run.branch}:package-lock.json`), /^[ab]$/);
  return attempts.find(({ code }) => code);
}
const editsManifest = (id) => `echo ${id} > packages/${id}/package.json`;

test('a regeneration that fails, or changes anything else, merges nothing', async (t) => {
  assert.match((await failsToRegenerate(t, 'exit 7', editsManifest)).reason, /regenerating .* exited with 7/);
  assert.match((await failsToRegenerate(t, 'echo x > package.json', editsManifest)).reason, /it also changed package\.json/);
  assert.match((await failsToRegenerate(t, 'rm package-lock.json', editsManifest)).reason, /it left no file at package-lock\.json/);
});

test('a change to the lockfile alone is not regenerated away', async (t) => {
  assert.doesNotMatch((await failsToRegenerate(t, 'true', () => 'true')).reason, /regenerating/);
});

for (const workspace of ['branch', 'checkout']) {
  test(`in a ${workspace} run only a Worker that may edit a manifest may write its lockfile`, (t) => {
    const names = ['package.json', 'package-lock.json', 'Cargo.toml', 'Cargo.lock', 'docs/a.md', 'packages/a/package.json', 'own/package.json', 'own/yarn.lock'];
    const project = new Project(t, { files: Object.fromEntries(names.map((name) => [name, '{}\n'])) });
    const writes = (lockfile, allowed_paths, more) => {
      const tasks = [{ id: 'a', command: `echo x >> ${lockfile}`, allowed_paths, ...more }];
      const { id } = project.run({ task: 'Lock', workspace, setup: [], verify: [], max_attempts: 1, tasks }).json;
      project.agentd(['audit', id]);
      return project.agentd(['status', id, '--json']).json.gates.scope_audit.status;
    };
    assert.equal(writes('package-lock.json', ['package.json']), 'passed');
    assert.equal(writes('package-lock.json', ['packages/a/**']), 'passed');
    assert.equal(writes('package-lock.json', ['docs/**']), 'failed');
    assert.equal(writes('package-lock.json', ['own/**']), 'failed');
    assert.equal(writes('Cargo.lock', ['package.json']), 'failed');
    assert.equal(writes('package-lock.json', ['package.json'], { forbidden_paths: ['package-lock.json'] }), 'failed');
  });
}
