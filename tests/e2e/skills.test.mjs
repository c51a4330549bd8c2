// `agentd skills` and its routes: where skills are found, how they are read, and adding and removing them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, sourceRoot } from './support/project.mjs';
import { shelvesOf, skillText, writeZip } from './support/skill-files.mjs';

function setUp(t) {
  const project = new Project(t);
  const skills = (...args) => project.agentd(['skills', ...args, '--json']);
  const listed = (...args) => Object.fromEntries(skills('List', ...args).json.items.map((skill) => [skill.name, skill]));
  const outside = (name) => path.join(project.base, name);
  return { project, skills, listed, outside, shelves: shelvesOf(project) };
}

const filesIn = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }).sort() : []);

function assertRefused(result, code, pattern, status = 2) {
  assert.equal(result.json.error?.code, code, result.stdout);
  assert.match(result.json.error.message, pattern);
  assert.equal(result.status, status);
}

test('the bundled skill is there without a repository or a daemon', (t) => {
  const { project, skills } = setUp(t);
  const { status, stdout } = project.agentd(['skills'], { cwd: project.home });
  assert.equal(status, 0);
  assert.match(stdout, /^NAME +FROM +STATE +DESCRIPTION\nagentd-review +bundled +on +Review a diff[^\n]*\n$/);
  const shown = skills('show', 'agentd-review').json;
  assert.equal(shown.text, fs.readFileSync(path.join(sourceRoot, 'skills/agentd-review/SKILL.md'), 'utf8'));
  assert.ok(shown.files.includes('references/questions.md'));
  assert.equal(skills('validate', path.join(sourceRoot, 'skills')).json.items.length, 2);
  assert.equal(skills('validate', path.join(sourceRoot, 'skills')).status, 0);
  assert.deepEqual(filesIn(project.home), []);
  assert.ok(!fs.existsSync(project.path('.codex-multi-agent')));
  assertRefused(project.agentd(['skills', 'add', '.', '--project', '--json'], { cwd: project.home }), 'not_a_repository', /git/);
  assertRefused(skills('show', 'agentd-reveiw'), 'unknown_skill', /did you mean "agentd-review"/);
  assertRefused(skills('remove'), 'usage', /remove NAME/);
  assertRefused(skills('lsit'), 'usage', /did you mean "list"/);
  assertRefused(skills('--agent', 'codex'), 'unknown_agent', /not a built-in agent/);
  assertRefused(skills('--agent', '../..'), 'unknown_agent', /unknown agent/);
});

test('of skills with one name the nearest wins, unless it is broken', (t) => {
  const { project, skills, listed, shelves } = setUp(t);
  for (const [shelf, folder] of Object.entries(shelves)) {
    project.write({ [`${folder}/agentd-review/SKILL.md`]: skillText('agentd-review', shelf) });
    assert.equal(listed()['agentd-review'].description, shelf);
  }
  project.configure({ agents: { other: { runtime: 'builtin', disabled_skills: ['agentd-review'] } } });
  assert.equal(listed()['agentd-review'].enabled, true);
  const others = listed('--agent', 'other')['agentd-review'];
  assert.deepEqual([others.origin, others.enabled], ['project', false]);

  project.write({ [`${shelves.agent}/agentd-review/SKILL.md`]: 'No front matter.' });
  assert.deepEqual(skills().json.items.map(({ origin, enabled }) => [origin, enabled]), [['project', true], ['agent', false]]);
  assert.equal(skills('validate', 'agentd-review').status, 1);
});

test('SKILL.md reads the same however it was saved', (t) => {
  const { project, skills, shelves } = setUp(t);
  const clean = skillText('notes', 'Écrire des 笔记.');
  for (const saved of [clean, `\uFEFF${clean}`, clean.replaceAll('\n', '\r\n'), clean.replaceAll('\n', '\r'), `\n${clean.trim()}`,
    clean.replaceAll('---\n', '---  \n'), clean.replace('name', 'Name'), clean.replace('Écrire des', '>\n  Écrire\n  des')]) {
    project.write({ [`${shelves.global}/notes/SKILL.md`]: saved });
    const { description, warnings, problem } = skills('show', 'notes').json;
    assert.deepEqual([description, warnings, problem], ['Écrire des 笔记.', [], ''], JSON.stringify(saved));
  }
});

test('a sloppy skill loads and a broken one does not; validate fails both, and says why', (t) => {
  const { project, skills, listed, shelves } = setUp(t);
  const sloppy = {
    colon: [skillText('colon', 'Use when: it rains,\n  or: snows'), /SKILL\.md:3: .*quote/],
    Upper_Case: [skillText('Upper_Case'), /lower-case/],
    'two--hyphens': [skillText('two--hyphens'), /single hyphens/],
    nameless: ['---\ndescription: Some.\n---\nText', /no "name"/],
    escaping: [skillText('../../escaping'), /lower-case/],
    wordy: [skillText('wordy', 'é'.repeat(1025)), /more than 1024/],
    idle: [skillText('idle', 'Some.', ''), /no instructions/],
    nested: ['---\nname: nested\ndescription: Some.\nmetadata: {a: {b: c}}\n---\nText', /SKILL\.md:4/],
  };
  const broken = {
    bare: ['# Title', /must start with/],
    empty: ['', /must start with/],
    open: ['---\nname: open\n', /no closing/],
    mute: ['---\nname: mute\n---\nText', /needs a "description"/],
    quote: ['---\nname: quote\ndescription: "a" b: c\n- d\n---\nText', /SKILL\.md:\d/],
    wide: [Buffer.from(`\uFEFF${skillText('wide')}`, 'utf16le'), /UTF-8/],
    latin: [Buffer.from(skillText('latin', 'café au lait'), 'latin1'), /UTF-8/],
    huge: [skillText('huge', 'Some.', 'x'.repeat(300_000)), /larger than/],
  };
  for (const [name, [text]] of Object.entries({ ...sloppy, ...broken })) project.write({ [`${shelves.global}/${name}/SKILL.md`]: text });
  project.write({
    [`${shelves.global}/small/skill.md`]: skillText('small'),
    [`${shelves.global}/folder/SKILL.md`]: skillText('renamed'),
    [`${shelves.global}/fine/SKILL.md`]: skillText('fine', 'é'.repeat(1024)),
    [`${shelves.global}/pipe/other`]: '',
  });
  execFileSync('mkfifo', [`${shelves.global}/pipe/SKILL.md`]);
  Object.assign(sloppy, { small: ['', /should be named SKILL\.md/], renamed: ['', /differs from its folder/] });
  broken.pipe = ['', /has no file/];

  const found = listed();
  assert.equal(found.colon.description, 'Use when: it rains, or: snows');
  for (const [name, [, reason]] of Object.entries({ ...sloppy, ...broken })) {
    assert.equal(found[name].enabled, name in sloppy, name);
    const { status, json } = skills('validate', name);
    assert.equal(status, 1, name);
    assert.match(json.items[0].problems.join('\n'), reason);
  }
  for (const word of ['fine', `${shelves.global}/fine/`, `${shelves.global}/fine/SKILL.md`]) assert.equal(skills('validate', word).status, 0);
  assert.equal(skills('validate').status, 1);
  assertRefused(skills('validate', project.root), 'invalid_source', /no SKILL\.md/);
});

test("a project's links stay among its skills, and the user's own may lead anywhere", (t) => {
  const { project, skills, listed, outside, shelves } = setUp(t);
  project.write({
    [outside('far/SKILL.md')]: skillText('far', 'PRIVATE'),
    'src/SKILL.md': skillText('src'),
    '.claude/skills/twin/SKILL.md': skillText('twin', '"Red \\e[31m"'),
    '.agents/skills/file/other': '',
    [`${shelves.global}/file/other`]: '',
  });
  fs.symlinkSync(outside('far'), `${shelves.project}/far`);
  fs.symlinkSync('../../src', `${shelves.project}/src`);
  fs.symlinkSync('../../.claude/skills/twin', `${shelves.project}/twin`);
  fs.symlinkSync(outside('far/SKILL.md'), `${shelves.project}/file/SKILL.md`);
  const found = listed();
  for (const name of ['far', 'src', 'file']) {
    assert.match(found[name].problem, /leads out/);
    assert.equal(skills('show', name).json.text, '');
  }
  assert.equal(found.twin.enabled, true);
  assert.ok(!project.agentd(['skills']).stdout.includes('\x1b'));

  assert.equal(skills('remove', 'far', '--project').status, 0);
  assert.deepEqual(filesIn(outside('far')), ['SKILL.md']);
  fs.symlinkSync(outside('far/SKILL.md'), `${shelves.global}/file/SKILL.md`);
  assert.equal(listed().far.description, 'PRIVATE');

  fs.rmSync(shelves.project, { recursive: true });
  fs.symlinkSync(project.base, shelves.project);
  assertRefused(skills('remove', 'far', '--project'), 'path_forbidden', /leads out/);
  assertRefused(skills('add', 'src', '--project'), 'path_forbidden', /leads out/);
});

test('a folder is added to each scope, replaced only when asked, and removed', (t) => {
  const { project, skills, listed, outside, shelves } = setUp(t);
  const source = outside('My Notes');
  project.write({ [`${source}/skill.md`]: skillText('notes', 'First.'), [`${source}/run.sh`]: 'echo', [`${source}/.git/config`]: '' });
  fs.chmodSync(`${source}/run.sh`, 0o4755);
  fs.symlinkSync('run.sh', `${source}/alias.sh`);
  for (const [scope, ...flags] of [['global'], ['project', '--project'], ['agent', '--agent', 'builtin']]) {
    assert.deepEqual(skills('add', source, ...flags).json.items.map(({ origin, warnings }) => [origin, warnings]), [[scope, []]]);
    assert.deepEqual(filesIn(shelves[scope]), ['notes', 'notes/SKILL.md', 'notes/alias.sh', 'notes/run.sh']);
    assert.equal(fs.lstatSync(`${shelves[scope]}/notes/alias.sh`).mode & 0o174100, 0o100100);
  }
  assert.equal(skills('remove', 'notes', '--agent', 'builtin').status, 0);
  assert.equal(skills('remove', 'notes').status, 0);
  assertRefused(skills('remove', 'notes'), 'unknown_skill', /its scope is "project"/);
  assertRefused(skills('remove', 'agentd-review'), 'unknown_skill', /disabled_skills/);
  assertRefused(skills('remove', '..'), 'unknown_skill', /unknown skill/);
  assert.deepEqual([...filesIn(shelves.global), ...filesIn(shelves.agent)], []);

  project.write({ [outside('second/SKILL.md')]: skillText('notes', 'Second.') });
  assertRefused(skills('add', outside('second'), '--project'), 'skill_exists', /--replace/, 1);
  assert.equal(skills('add', '.agents/skills/notes', '--project', '--replace').status, 0);
  assert.equal(listed().notes.description, 'First.');
  assert.equal(skills('add', outside('second'), '--project', '--replace').status, 0);
  assert.deepEqual([listed().notes.description, filesIn(shelves.project)], ['Second.', ['notes', 'notes/SKILL.md']]);
});

test('of several skills all are added, or those named, or none', (t) => {
  const { project, skills, listed, outside, shelves } = setUp(t);
  const source = outside('pack');
  project.write({
    [`${source}/skills/one/SKILL.md`]: skillText('one', 'New.'),
    [`${source}/.claude/skills/one/SKILL.md`]: skillText('one', 'Deeper.'),
    [`${source}/skills/two/SKILL.md`]: skillText('two'),
    [`${source}/skills/zed/SKILL.md`]: 'Broken',
    [`${shelves.global}/one/SKILL.md`]: skillText('one', 'Old.'),
    [`${shelves.global}/two/my-notes.txt`]: 'Not a skill',
  });
  const before = filesIn(shelves.global);
  assertRefused(skills('add', source, '--replace'), 'invalid_skill', /"zed".*name the others/);
  assertRefused(skills('add', source, 'one', 'tow', '--replace'), 'unknown_skill', /did you mean "two"/);
  assertRefused(skills('add', source, 'one', 'two', '--replace'), 'skill_exists', /move it away/, 1);
  fs.rmSync(`${source}/skills/zed`, { recursive: true });
  fs.symlinkSync(project.path('README.md'), `${source}/skills/two/stolen`);
  assertRefused(skills('add', source, '--replace'), 'invalid_skill', /"stolen"/);
  assert.deepEqual([listed().one.description, filesIn(shelves.global)], ['Old.', before]);

  fs.rmSync(`${source}/skills/two/stolen`);
  assert.deepEqual(skills('add', source, 'one', '--replace').json.items.map((skill) => skill.description), ['New.']);
  assert.deepEqual(skills('add', source, '--project').json.items.map((skill) => skill.name), ['one', 'two']);
});

test('a zip file is added less its wrapping, and a harmful one is refused', (t) => {
  const { project, skills, outside, shelves } = setUp(t);
  const zip = (entries) => writeZip(outside('pack.zip'), entries);
  const main = ['SKILL.md', skillText('notes')];
  for (const [entries, code, reason] of [
    [[main, ['../../escaped', 'x']], 'invalid_source', /leads out/],
    [[main, ['a\\..\\..\\escaped', 'x']], 'invalid_source', /leads out/],
    [[main, [outside('escaped'), 'x']], 'invalid_source', /leads out/],
    [[main, ['link', project.base, { mode: 0o120777 }], ['link/escaped', 'x']], 'invalid_source', /is a link/],
    [[main, main], 'invalid_source', /clashes/],
    [[main, ['SKILL.md/below', 'x']], 'invalid_source', /clashes/],
    [[main, ['bomb', '0', { times: 101 << 20 }]], 'too_large', /100 MiB/],
    [Array.from({ length: 10_001 }, (_, index) => [`${index}`, '']), 'too_large', /10000 files/],
    [[['README.md', 'x']], 'invalid_source', /no SKILL\.md/],
  ]) assertRefused(skills('add', zip(entries)), code, reason);

  const whole = fs.readFileSync(zip([main]));
  const understated = Buffer.from(whole);
  for (const at of [22, whole.indexOf('PK\x01\x02') + 24]) understated.writeUInt32LE(10, at);
  for (const [bytes, reason] of [[whole.subarray(0, 60), /not a zip/], ['', /not a zip/], [understated, /damaged/]]) {
    fs.writeFileSync(outside('pack.zip'), bytes);
    assertRefused(skills('add', outside('pack.zip')), 'invalid_source', reason);
  }
  assertRefused(skills('add', outside('absent')), 'invalid_source', /no folder or zip/);
  assert.deepEqual([filesIn(project.home), fs.existsSync(outside('escaped'))], [[], false]);

  const added = skills('add', zip([
    ['notes-main/', ''], ['notes-main/SKILL.md', skillText('notes')], ['notes-main/.DS_Store', 'x'], ['__MACOSX/notes-main/SKILL.md', 'x'],
    ['notes-main\\scripts\\笔记.sh', 'echo', { mode: 0o100755 }],
  ]));
  assert.equal(added.status, 0, added.stderr);
  assert.deepEqual(filesIn(shelves.global), ['notes', 'notes/SKILL.md', 'notes/scripts', 'notes/scripts/笔记.sh']);
  assert.equal(execFileSync(`${shelves.global}/notes/scripts/笔记.sh`, { encoding: 'utf8' }), '\n');
});

test('a git repository is cloned without running anything', (t) => {
  const { project, skills, outside, shelves } = setUp(t);
  const remote = new Project(t, { files: { 'SKILL.md': skillText('cloned', 'Tagged.') } });
  remote.git('tag', 'v1');
  remote.write({ 'SKILL.md': skillText('cloned', 'Newest.') });
  remote.commit('Change');
  const touch = `touch ${outside('ran')}`;
  project.write({
    [outside('hooks/post-checkout')]: `#!/bin/sh\n${touch}\n`,
    [`${project.home}/.gitconfig`]: `[core]\nhooksPath = ${outside('hooks')}\n[protocol]\nallow = always\n`
      + `[url "ext::${touch} "]\ninsteadOf = file:///rewritten/\n`,
  });
  fs.chmodSync(outside('hooks/post-checkout'), 0o755);
  const url = `file://${remote.root}`;
  assert.equal(skills('add', url).json.items[0].description, 'Newest.');
  assert.equal(skills('add', `${url}#v1`, '--replace').json.items[0].description, 'Tagged.');
  assert.deepEqual(filesIn(shelves.global), ['cloned', 'cloned/SKILL.md']);

  const add = (source) => project.agentd(['skills', '--json', 'add', '--', source]);
  for (const source of [`ext::${touch} x://y`, 'ext@a::b', `--upload-pack=${touch} x://y`, '-oProxyCommand=x@127.0.0.1:y', 'git://127.0.0.1:1/x']) {
    assertRefused(add(source), 'invalid_source', /must start with https/);
  }
  assertRefused(add('file:///rewritten/x'), 'invalid_source', /not allowed/);
  assertRefused(add(`${url}#absent`), 'invalid_source', /git clone.*absent/s);
  assert.ok(!fs.existsSync(outside('ran')));
});

test('the routes list, show, add and remove', async (t) => {
  const { project, outside, shelves } = setUp(t);
  project.configure({ agents: { writer: { runtime: 'builtin', disabled_skills: ['notes'] } } });
  const upload = { zip_base64: fs.readFileSync(writeZip(outside('a.zip'), [['SKILL.md', skillText('notes')], ['a.txt', 'a']]), 'base64') };
  const added = await project.api('POST', '/skills', { ...upload, scope: 'agent', agent: 'writer' });
  assert.deepEqual([added.status, added.body.items[0].origin, added.body.items[0].enabled], [201, 'agent', false]);
  const names = async (query) => (await project.api('GET', `/skills${query}`)).body.items.map((skill) => skill.name);
  assert.deepEqual([await names(''), await names('?agent=writer')], [['agentd-review'], ['agentd-review', 'notes']]);
  const { body } = await project.api('GET', '/skills/notes?agent=writer');
  assert.deepEqual([body.text, body.files], [skillText('notes'), ['SKILL.md', 'a.txt']]);

  project.write({ 'vendor/other/SKILL.md': skillText('other') });
  const racing = await Promise.all([1, 2, 3].map(() => project.api('POST', '/skills', { source: 'vendor', scope: 'project' })));
  assert.deepEqual(racing.map(({ status }) => status).sort(), [201, 409, 409]);
  assert.deepEqual(filesIn(shelves.project), ['other', 'other/SKILL.md']);
  for (const request of [{}, { ...upload, source: 'vendor' }, { zip_base64: '!' }, { ...upload, scope: 'bundled' }, { ...upload, agent: 'nobody' }]) {
    assert.equal((await project.api('POST', '/skills', request)).status, 400, JSON.stringify(request));
  }
  assert.equal((await project.api('DELETE', '/skills/notes')).status, 404);
  assert.equal((await project.api('DELETE', '/skills/notes?scope=agent&agent=writer')).status, 200);
  assert.equal((await project.api('GET', '/skills/notes?agent=writer')).status, 404);
});
