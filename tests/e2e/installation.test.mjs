// What `cmake --install` puts in a prefix, tried with the programs that read it.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { allPages, linksIn } from './support/pages.mjs';
import { binary, Project, until } from './support/project.mjs';

// What is typed before Tab, and the line that it becomes.
const completions = [
  ['sched', 'schedules'],
  ['-C sub serve --idle', '-C sub serve --idle-timeout'],
  ['schedules --tz UTC his', 'schedules --tz UTC history'],
  ['service unin', 'service uninstall'],
  ['install gem', 'install gemini'],
  ['run nigh', 'run nightly.yaml'],
  ['schedules add x --file=nigh', 'schedules add x --file=nightly.yaml'],
  ['-C su', '-C sub'],
];

const buildFolder = path.dirname(binary);
const skip = !fs.existsSync(path.join(buildFolder, 'cmake_install.cmake')) && 'the binary is not in its build folder';

test('an installed agentd', { skip }, async (t) => {
  const project = new Project(t, { files: { 'nightly.yaml': '', 'sub/file': '', 'summary.md': '' } });
  const prefix = path.join(project.base, 'prefix');
  const share = path.join(prefix, 'share');
  // Naming the component leaves alone the manifest of a real installation from this build.
  const installed = spawnSync('cmake', ['--install', buildFolder, '--component', 'Unspecified', '--prefix', prefix], { encoding: 'utf8' });
  assert.equal(installed.status, 0, installed.stderr);
  const env = { ...project.env, PATH: `${prefix}/bin:${project.env.PATH}`, LC_ALL: 'C.UTF-8', TERM: 'xterm' };
  const run = (program, args, more) => spawnSync(program, args, { cwd: project.root, env: { ...env, ...more }, encoding: 'utf8' });
  const verbs = [...project.agentd(['--help']).stdout.matchAll(/^ {2}([a-z][\w-]*)/gm)].map(([, verb]) => verb);

  await t.test('has a man page and completions for every verb and flag of the help', () => {
    const page = run('man', ['--warnings', 'agentd'], { MANPATH: `${share}/man`, MANWIDTH: '200' });
    assert.deepEqual([page.status, page.stderr], [0, '']);
    assert.ok(page.stdout.includes(project.agentd(['--version']).stdout.trim()));
    const entries = page.stdout.split(/^ {3}agentd /m);
    const offered = (...words) => project.agentd(['__complete', ...words]).stdout.match(/^\S+/gm);
    assert.deepEqual(offered(''), verbs);
    for (const verb of verbs) {
      const flags = [...project.agentd([verb, '--help']).stdout.matchAll(/^ {2}(-\S+)/gm)].flatMap(([, names]) => names.split(','));
      assert.deepEqual(['-h', ...offered(verb, '-')].sort(), flags.sort());
      const entry = entries.find((text) => text.split(/\s/)[0] === verb);
      assert.deepEqual(flags.filter((flag) => !['-h', '--help', '-C', '--json'].includes(flag) && !entry.includes(flag)), [], verb);
    }
    assert.deepEqual(offered('memory', ''), ['list', 'add', 'show', 'search', 'edit', 'accept', 'discard']);
    assert.deepEqual(offered('studios', ''), ['list', 'show', 'export', 'add', 'edit', 'remove']);
  });

  await t.test('has the manual, with every file that it links to', () => {
    const linked = Object.entries(allPages()).flatMap(([name, text]) => linksIn(name, text).map(({ file }) => file));
    assert.deepEqual(linked.filter((file) => !fs.existsSync(path.join(share, 'doc/agentd', file))), []);
  });

  const shells = {
    bash: ['bash --norc', `source ${share}/bash-completion/completions/agentd`],
    zsh: ['zsh -f', `fpath+=(${share}/zsh/site-functions); autoload compinit; compinit -uD`],
    fish: ['fish --no-config', `set fish_complete_path ${share}/fish/vendor_completions.d; set fish_autosuggestion_enabled 0`],
  };
  for (const [name, [command, setup]] of Object.entries(shells)) {
    await t.test(`is completed by Tab in ${name}`, async (t) => {
      const shell = spawn('script', ['--quiet', '--command', command, '/dev/null'], { cwd: project.root, env, stdio: ['pipe', 'ignore', 'ignore'] });
      t.after(() => shell.kill());
      const log = path.join(project.base, `${name}.log`);
      const lines = () => (fs.existsSync(log) ? project.read(log).split('\n').slice(0, -1) : []);
      shell.stdin.write(`${setup}; echo ready >${log}\n`);
      await until(() => lines().length, name);
      for (const [index, [typed, completed]] of completions.entries()) {
        // Ctrl-A and Ctrl-E put an echo around the completed line.
        shell.stdin.write(`agentd ${typed}\t\x01echo \x05 >>${log}\n`);
        assert.equal((await until(() => lines()[index + 1], typed)).replace(/\/$/, ''), `agentd ${completed}`);
      }
      shell.stdin.write('exit\n');
      await once(shell, 'close');
      assert.match(project.agentd(['completions', `/bin/${name}`]).stdout, new RegExp(`agentd for ${name}`));
    });
  }
  await t.test('names the shells that it has completions for', () => {
    assert.match(project.agentd(['completions', 'tcsh']).stderr, /bash, zsh and fish/);
  });

  await t.test('has a launcher that opens the personal workspace, even from a repository', async (t) => {
    const launcher = path.join(share, 'applications/agentd.desktop');
    const verdict = run('desktop-file-validate', [launcher]);
    assert.deepEqual([verdict.status, verdict.stdout], [0, '']);
    const setting = (key) => project.read(launcher).match(new RegExp(`^${key}=(.*)`, 'm'))[1];
    assert.ok(fs.existsSync(path.join(share, `icons/hicolor/scalable/apps/${setting('Icon')}.svg`)));
    const browser = path.join(project.base, 'browser');
    fs.writeFileSync(browser, '#!/bin/sh\necho "$1" >"$0.link"\n', { mode: 0o755 });
    const personal = path.join(project.home, '.local/state/agentd/personal');
    t.after(() => project.agentd(['-C', personal, 'stop']));
    assert.equal(run('sh', ['-c', setting('Exec')], { BROWSER: browser }).status, 0);
    const link = await until(() => fs.existsSync(`${browser}.link`) && project.read(`${browser}.link`), 'the browser');
    assert.equal(link, project.agentd(['-C', personal, 'open', '--print']).stdout);
    assert.ok(!fs.existsSync(project.path('.codex-multi-agent')));
  });
});
