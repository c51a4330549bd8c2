// The built-in agent's file tools.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { patch, toolBench } from './support/agent-tools.mjs';
import { chatProject } from './support/builtin.mjs';
import { changedBy, exits } from './support/runs.mjs';

async function benchWith(t, files) {
  const bench = await toolBench(t);
  const folder = await bench.folder();
  const at = (name) => path.join(folder, name);
  bench.project.write(Object.fromEntries(Object.entries(files).map(([name, content]) => [at(name), content])));
  return { ...bench, at, read: (name) => fs.readFileSync(at(name), 'utf8'), names: () => fs.readdirSync(folder, { recursive: true }).sort() };
}

test('files are listed and read, long ones in parts', async (t) => {
  const numbered = Array.from({ length: 200_000 }, (_, at) => `line ${at + 1}\n`);
  const { use, refused, at } = await benchWith(t, {
    'a.txt': '\uFEFFone\r\ntwo\r\n', 'sub/empty': '', image: Buffer.from([137, 0, 1]), wide: Buffer.from('\uFEFFhi', 'utf16le'),
    long: numbered.slice(0, 20_000).join(''), large: numbered.join(''), huge: '', latin: Buffer.from('caf\xe9', 'latin1'),
  });
  fs.truncateSync(at('huge'), 9 << 20);
  assert.match(await use('list_dir', {}), /^a\.txt \(13 bytes\)\n[^]*\nsub\/\nwide/);
  assert.equal(await use('read_file', { path: at('a.txt') }), 'one\ntwo\n');
  assert.equal(await use('read_file', { path: 'sub/../sub/empty' }), '[the file is empty]');
  assert.match(await use('read_file', { path: 'latin' }), /^caf/);
  assert.match(await use('read_file', { path: 'long' }), /^line 1\n[^]*\nline (\d+)\n\[lines 1-\1 of 20000; go on with offset \d+\]$/);
  assert.equal(await use('read_file', { path: 'large', offset: 199_999, limit: 5 }), 'line 199999\nline 200000\n[lines 199999-200000 of 200000]');
  await refused('read_file', { path: 'large' }, 'file_too_large', /offset and limit/);
  await refused('read_file', { path: 'huge', limit: 1 }, 'file_too_large');
  fs.rmSync(at('huge'));
  await refused('read_file', { path: 'image' }, 'file_binary');
  await refused('read_file', { path: 'wide' }, 'file_binary', /UTF-16/);
  await refused('read_file', { path: 'none' }, 'file_not_found');
  await refused('read_file', { path: 'sub' }, 'tool_argument_invalid', /is a folder/);
  await refused('read_file', { path: 'a.txt', offset: 3 }, 'tool_argument_invalid', /has 2 lines/);
  await refused('read_file', { paths: 'a.txt' }, 'tool_argument_invalid', /did you mean "path"/);
  await refused('read_file', {}, 'tool_argument_invalid', /"path" is required/);
  await refused('read_file', { path: 'a.txt', limit: 'some' }, 'tool_argument_invalid', /whole number/);
});

test('search passes over what git would ignore, and is bounded', async (t) => {
  const hit = 'a needle (here)\n';
  const kept = ['.github/ci.yml', 'keep.log', 'src/a.ts', 'src/build', 'src/top.txt'];
  const ignored = ['a.log', 'build/out.js', 'docs/a/b/gen.md', 'src/local.ts', 'top.txt'];
  const { use, refused, at, project } = await benchWith(t, {
    ...Object.fromEntries([...kept, ...ignored].map((name) => [name, hit])),
    '.gitignore': '\uFEFF*.log\r\n!keep.log\r\n# note\r\nbuild/\r\n/top.txt\r\ndocs/**/gen.md\r\n', 'src/.gitignore': 'local.*\n',
    binary: `\0${hit}`, minified: `${'x'.repeat(5000)}pin${'y'.repeat(5000)}`,
  });
  project.write({ [at('.git/config')]: hit, outside: hit });
  fs.symlinkSync(project.path('outside'), at('link'));
  const lines = (names) => names.map((name) => `${name}:1: a needle (here)`).join('\n');
  assert.equal(await use('search', { pattern: 'ne+dle' }), lines(kept));
  assert.equal(await use('search', { pattern: 'NEEDLE (', literal: true, ignore_case: true, glob: '*.{ts,yml}' }), lines([kept[0], kept[2]]));
  assert.equal(await use('search', { pattern: 'needle', path: 'build' }), lines(['build/out.js']));
  assert.equal(await use('search', { pattern: 'needle', path: 'docs/a' }), '[no matches]');
  assert.match(await use('search', { pattern: 'needle', max_matches: 2 }), /^.*\n.*\n\[stopped after 2 matches/);
  assert.match(await use('search', { pattern: 'pin', path: 'minified' }), /^minified:1: \.\.\.x{1,300}piny{1,300}\.\.\.$/);
  await refused('search', { pattern: '(' }, 'tool_argument_invalid', /set literal/);
});

test('edits keep the mark, endings and mode of a file, and spare its other names', async (t) => {
  const { use, refused, at, read, project } = await benchWith(t, { 'run.sh': '\uFEFFone\r\ntwo\r\ntwo\r\n' });
  fs.chmodSync(at('run.sh'), 0o750);
  fs.linkSync(at('run.sh'), project.path('other-name'));
  await refused('edit_file', { path: 'run.sh', old_string: 'two', new_string: '2' }, 'edit_mismatch', /2 times/);
  await refused('edit_file', { path: 'run.sh', old_string: 'six', new_string: '6' }, 'edit_mismatch');
  await refused('edit_file', { path: 'run.sh', old_string: '', new_string: '6' }, 'tool_argument_invalid');
  await use('edit_file', { path: 'run.sh', old_string: 'one\ntwo', new_string: ' 1\ntwo' });
  await use('edit_file', { path: 'run.sh', old_string: 'two\n', new_string: '', replace_all: true });
  assert.equal(read('run.sh'), '\uFEFF 1\r\n');
  await use('write_file', { path: 'run.sh', content: 'a\nb\n' });
  await use('apply_patch', patch('*** Update File: run.sh', '*** Move to: bin/run.sh', ' a', '-b', '+c'));
  assert.equal(read('bin/run.sh'), '\uFEFFa\r\nc\r\n');
  assert.equal(fs.statSync(at('bin/run.sh')).mode & 0o777, 0o750);
  assert.equal(fs.existsSync(at('run.sh')), false);
  assert.equal(project.read('other-name'), '\uFEFFone\r\ntwo\r\ntwo\r\n');
});

test('a patch changes all of its files or none', async (t) => {
  const { use, refused, read, names } = await benchWith(t, { a: 'a\n', b: 'b\n', c: 'c\n' });
  const good = ['*** Update File: a', '-a', '+A', '*** Delete File: b', '*** Add File: deep/er/new', '+new'];
  for (const [bad, code] of [
    [['*** Update File: c', '-not there'], 'patch_mismatch'],
    [['*** Add File: c', '+again'], 'patch_mismatch'],
    [['*** Update File: c', '*** Move to: a'], 'patch_mismatch'],
    [['*** Delete File: none'], 'file_not_found'],
    [['*** Update File: c', '*** Move to: ../c'], 'path_forbidden'],
    [['*** Add File: c/below-a-file', '+x'], 'tool_execution_failed'],
    [['*** Add File: deep', '+both a file and a folder'], 'tool_execution_failed'],
  ]) {
    await refused('apply_patch', patch(...good, ...bad), code);
    assert.deepEqual(names().map((name) => [name, read(name)]), [['a', 'a\n'], ['b', 'b\n'], ['c', 'c\n']], bad.join());
  }
  assert.equal(await use('apply_patch', patch(...good, '*** Update File: a', '+more')), 'Updated a\nDeleted b\nAdded deep/er/new\nUpdated a');
  assert.deepEqual(names(), ['a', 'c', 'deep', 'deep/er', 'deep/er/new']);
  assert.equal(read('a'), 'A\nmore\n');
});

test('no path leads out of the folder, or into .git', async (t) => {
  const { use, refused, at, read, project, callTools } = await benchWith(t, { inside: 'inside\n' });
  project.write({ 'outer/file': 'outer\n' });
  for (const [name, target] of Object.entries({
    file: project.path('outer/file'), folder: project.path('outer'), dangling: project.path('outer/new'), up: '..', git: '.git', alias: 'inside', loop: 'loop',
  })) fs.symlinkSync(target, at(name));
  execFileSync('mkfifo', [at('pipe')]);
  const paths = ['../x', project.path('outer/file'), '~/x', 'file', 'folder/file', 'folder/../x', 'dangling', 'up/x', '.git/config', 'a/.GIT/x', 'git/x', 'pipe', 'loop'];
  for (const [name, argumentsFor] of Object.entries({
    read_file: (file) => ({ path: file }),
    search: (file) => ({ pattern: 'outer', path: file }),
    write_file: (file) => ({ path: file, content: 'x' }),
    edit_file: (file) => ({ path: file, old_string: 'outer', new_string: 'x' }),
    apply_patch: (file) => patch(`*** Update File: ${file}`, '+x'),
  })) {
    const results = await callTools(paths.map((file) => ({ name, arguments: argumentsFor(file) })));
    assert.deepEqual(results.map((result, index) => [paths[index], result.error]), paths.map((file) => [file, 'path_forbidden']), name);
  }
  await refused('list_dir', { path: 'folder' }, 'path_forbidden');
  assert.deepEqual([fs.readdirSync(project.path('outer')), project.read('outer/file')], [['file'], 'outer\n']);

  await use('write_file', { path: 'alias', content: 'through\n' });
  await refused('apply_patch', patch('*** Delete File: alias'), 'tool_argument_invalid', /is a link/);
  assert.deepEqual([read('inside'), fs.readlinkSync(at('alias'))], ['through\n', 'inside']);
});

test("a Worker's tools keep to its card", async (t) => {
  const calls = [
    ['write_file', { path: 'api/new.txt', content: 'new\n' }, /^Created/],
    ['read_file', { path: 'web/page.txt' }, /^a page/],
    ['write_file', { path: 'web/new.txt', content: 'x' }, /outside your allowed paths/],
    ['write_file', { path: 'api/to-web', content: 'x' }, /web\/page\.txt is outside your allowed paths/],
    ['edit_file', { path: 'api/../web/page.txt', old_string: 'a', new_string: 'b' }, /outside your allowed paths/],
    ['apply_patch', patch('*** Update File: api/a.txt', '*** Move to: web/a.txt'), /web\/a\.txt is outside/],
    ['apply_patch', patch('*** Update File: web/page.txt', '*** Move to: api/page.txt'), /web\/page\.txt is outside/],
    ['apply_patch', patch('*** Delete File: api/a.txt', '*** Delete File: web/page.txt'), /web\/page\.txt is outside/],
    ['read_file', { path: 'api/private/notes.txt' }, /blocked path/],
    ['read_file', { path: 'api/to-env' }, /\.env is a secret/],
    ['search', { pattern: 'page|unseen' }, /^web\/page\.txt:1: a page$/],
    ['list_dir', {}, /^README\.md .*\napi\/\nweb\/$/],
    ['exec', { command: 'touch api/made && git push' }, /command_forbidden/],
    ['exec', { command: 'cat a.txt', workdir: 'api' }, /^a\n\[the command exited with 0\]$/],
  ];
  let results;
  const script = ({ messages }) => {
    results = messages.filter((message) => message.role === 'tool');
    return results.length > 0 ? { text: 'Done.' } : { calls: calls.map(([name, args]) => ({ name, arguments: args })) };
  };
  const { project, runWith } = await chatProject(t, { script });
  project.write({ 'api/a.txt': 'a\n', 'api/private/notes.txt': 'unseen\n', 'web/page.txt': 'a page\n', '.env': 'A=unseen\n' });
  fs.symlinkSync('../web/page.txt', project.path('api/to-web'));
  fs.symlinkSync('../.env', project.path('api/to-env'));
  project.commit('Add files');
  const card = { id: 'api', objective: 'Add a file', allowed_paths: ['api/**'], blocked_paths: ['api/private/**'], blocked_commands: ['git push'] };
  const ended = await runWith({ task: 'Add', tasks: [card] });
  exits(0, ended);
  calls.forEach(([name, args, expected], at) => assert.match(results[at].text, expected, `${name} ${JSON.stringify(args)}: ${results[at].text}`));
  assert.deepEqual(changedBy(project, ended.run), ['api/new.txt']);
});

test('a patch as models really write it lands where it was meant, or is refused', async (t) => {
  const before = 'import os\n\nclass A:\n  def f():\n    pass\n\n  def g():\n    pass\n\nclass Bee:\n  pass\nclass B(A):\n  def f():\n    pass\n';
  const changed = (...edits) => edits.reduce((lines, [at, count, ...added]) => lines.toSpliced(at - 1, count, ...added), before.split('\n')).join('\n');
  const inF = ['   def f():', '-    pass', '+    new'];
  const cases = [
    [['@@', '+end', ''], `${before}end\n`],
    [['@@ class A:', '+  x = 1', '', ''], changed([4, 0, '  x = 1'])],
    [['@@ import os', '', '+X = 1'], changed([3, 0, 'X = 1'])],
    [['@@ -12,2 +12,2 @@', ...inF], changed([14, 1, '    new'])],
    [['@@ -6,2 +6,2 @@', ...inF], changed([5, 1, '    new'])],
    [['@@ -1,0 +2 @@', '+import sys'], before, 'tool_argument_invalid'],
    [['@@ class B', '+  x = 1'], changed([13, 0, '  x = 1'])],
    [['@@ class B(A): @@', ...inF, '\\ No newline at end of file'], changed([14, 1, '    new'])],
    [['@@ class A:', ...inF, '@@ class A:', '@@   def g():', '-    pass', '+    newer'], changed([5, 1, '    new'], [8, 1, '    newer'])],
    [['@@ class A:', ...inF, '@@ class A:', '+  x = 1'], before, 'tool_argument_invalid'],
    [['@@ class Bee:', '-  pass', '@@ class A:', ...inF], before, 'patch_mismatch'],
    [['@@ ... @@', '-import os', '*** End Patch', '*** Begin Patch', '*** Add File: more', '+x', '*** End of File'], changed([1, 1])],
    [['-import os', '*** Add File: folder/'], before, 'tool_argument_invalid'],
  ];
  const { callTools, use, read } = await benchWith(t, Object.fromEntries(cases.map((_, at) => [at, before])));
  const results = await callTools(cases.map(([lines], at) => ({ name: 'apply_patch', arguments: patch(`*** Update File: ${at}`, ...lines) })));
  cases.forEach(([lines, after, code = ''], at) => assert.deepEqual([results[at].error ?? '', read(`${at}`)], [code, after], lines.join('\n')));
  assert.equal(await use('apply_patch', { input: `\`\`\`diff\n${patch('*** Delete File: more').input}\n\`\`\`` }), 'Deleted more');
});

test('an edit whose two places overlap is not unique', async (t) => {
  const { refused } = await benchWith(t, { a: '}\n}\n}\n' });
  await refused('edit_file', { path: 'a', old_string: '}\n}\n', new_string: '}\nnew\n}\n' }, 'edit_mismatch', /2 times/);
});

test('search shows a match at the end of a long line, blames a glob that fits nothing, and keeps to its time', async (t) => {
  // The automaton for this pattern is too large to keep, so each byte of such a text costs hundreds of steps.
  const noise = [...createHash('shake256', { outputLength: 1 << 20 }).digest()].map((byte, at) => (at % 1000 ? 'ab'[byte & 1] : '\n'));
  const { use, refused, configure } = await benchWith(t, { 'a.js': `${'x'.repeat(5000)}pin`, noise: noise.join('') });
  assert.match(await use('search', { pattern: 'pin' }), /xpin$/);
  assert.match(await use('search', { pattern: 'pin', glob: '*.js,*.ts' }), /no file fits the glob/);
  configure({ tool_timeout: '200ms' });
  await refused('search', { pattern: 'a.{900}c', path: 'noise' }, 'tool_timeout');
});
