// Real builds in the default sandbox, offline and from a fresh HOME: in `setup`, by a Worker, and as checks.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, sourceRoot } from '../e2e/support/project.mjs';
import { attemptsOf, changedBy, exits } from '../e2e/support/runs.mjs';

const json = JSON.stringify;
const runIn = (project, folder, program, ...args) => execFileSync(program, args, { cwd: project.path(folder), env: project.env, stdio: 'pipe' });

/** Each project's test wants 42 from `source`, which gives 41. */
const builds = {
  'a pnpm workspace': {
    files: {
      '.gitignore': 'node_modules/\n',
      'package.json': json({ private: true }),
      'pnpm-workspace.yaml': 'packages: [packages/*]\n',
      'packages/lib/package.json': json({ name: 'lib', version: '1.0.0' }),
      'packages/lib/index.js': 'module.exports = 41;\n',
      'packages/app/package.json': json({ name: 'app', scripts: { test: 'node test.js' }, dependencies: { lib: 'workspace:*', wanted: 'file:../../wanted-1.0.0.tgz' } }),
      'packages/app/test.js': "require('node:assert').equal(require('lib'), require('wanted'));\n",
      '../wanted/package.json': json({ name: 'wanted', version: '1.0.0' }),
      '../wanted/index.js': 'module.exports = 42;\n',
    },
    prepare(project) {
      runIn(project, '../wanted', 'npm', 'pack', '--pack-destination', project.root);
      runIn(project, '.', 'pnpm', 'install', '--offline', '--lockfile-only', '--store-dir', project.path('../unused-store'));
    },
    setup: ['pnpm install --offline --frozen-lockfile'],
    source: 'packages/lib/index.js',
    verify: 'pnpm --recursive test',
    cache: '.local/share/pnpm/store',
  },
  pytest: {
    files: {
      '.gitignore': '__pycache__/\n',
      'pytest.ini': '[pytest]\npythonpath = .\n',
      'answer.py': 'ANSWER = 41\n',
      'tests/test_answer.py': `import multiprocessing
from answer import ANSWER

def test_answer(tmp_path):
    with multiprocessing.Pool(1) as pool:
        (tmp_path / "out").write_text(pool.apply(str, (ANSWER,)))
    assert (tmp_path / "out").read_text() == "42"
`,
    },
    source: 'answer.py',
    verify: 'python3 -B -m pytest',
  },
  cargo: {
    files: {
      '.gitignore': 'target/\n',
      'Cargo.toml': '[package]\nname = "answer"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/lib.rs': '/// ```\n/// assert_eq!(answer::ANSWER, wanted::WANTED);\n/// ```\npub const ANSWER: i32 = 41;\n',
      '../wanted/Cargo.toml': '[package]\nname = "wanted"\nversion = "1.0.0"\n',
      '../wanted/src/lib.rs': 'pub const WANTED: i32 = 42;\n',
    },
    prepare(project) {
      for (const step of ['init', 'add .', '-c user.name=Test -c user.email=test@localhost commit -m Start']) runIn(project, '../wanted', 'git', ...step.split(' '));
      fs.appendFileSync(project.path('Cargo.toml'), `[dependencies]\nwanted = { git = "file://${project.path('../wanted')}" }\n`);
      runIn(project, '.', 'cargo', 'generate-lockfile');
      fs.rmSync(path.join(project.home, '.cargo'), { recursive: true });
    },
    source: 'src/lib.rs',
    verify: 'cargo test --locked',
    cache: '.cargo/git',
  },
  CMake: {
    files: {
      '.gitignore': 'build/\n',
      'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.20)\nproject(answer C)\nadd_executable(check check.c)\nenable_testing()\nadd_test(check check)\n',
      'answer.h': '#define ANSWER 41\n',
      'check.c': '#include "answer.h"\nint main(void) { return ANSWER != 42; }\n',
    },
    source: 'answer.h',
    verify: 'cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache && cmake --build build && ctest --test-dir build',
    cache: '.cache/agentd/cache/ccache',
  },
};

for (const [name, { files, prepare, setup = [], source, verify, cache }] of Object.entries(builds)) {
  test(name, async (t) => {
    const project = new Project(t, { files });
    project.env.PATH += `:${path.join(sourceRoot, 'tests/node_modules/.bin')}`;
    project.env.npm_config_update_notifier = 'false';
    prepare?.(project);
    project.commit('Lock');
    const command = `! (${verify}) && sed -i s/41/42/ ${source} && ${verify}`;
    const result = project.run({ task: 'Mend', max_attempts: 1, setup, verify: [verify], tasks: [{ id: 'mend', command, allowed_paths: [source] }] });
    assert.equal(result.status, 0, `${result.stdout}\n${project.agentd(['logs', 'mend']).stdout}`);
    const run = result.json;
    assert.deepEqual([changedBy(project, run), run.gates.verify_complete.basis], [[source], 'observed']);
    assert.equal((await attemptsOf(project, run, 'mend'))[0].sandbox, 'worktree');
    if (cache) assert.notDeepEqual(fs.readdirSync(path.join(project.home, cache)), []);

    exits(0, project.agentd(['land']));
    const inCheckout = project.agentd(['tool', 'shell', '--json'], { input: json({ command: [...setup, verify].join(' && ') }) });
    exits(0, inCheckout);
    assert.equal(project.git('status', '--porcelain'), '');
  });
}
