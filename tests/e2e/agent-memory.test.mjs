// A built-in agent's memory and knowledge, as its user sees them: on the command line and through REST.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { agentFolder, answers } from './support/agent-folder.mjs';
import { Project } from './support/project.mjs';

function memoryOf(t) {
  const project = new Project(t);
  const memory = (args, env = {}) =>
    project.agentd(['memory', '--agent', 'builtin', '--json', ...args], { cwd: project.home, env: { ...project.env, ...env } });
  const found = (query) => memory(['search', '--', query]).json.items.map(({ file, line }) => `${file}:${line}`);
  return { project, memory, found, folder: agentFolder(project) };
}

test('entries are added with date and origin, once, with neither daemon nor repository', (t) => {
  const { project, memory, folder } = memoryOf(t);
  assert.equal(memory(['add', 'Deploys go out\n\non \x1b Fridays.']).json.added, true);
  assert.equal(memory(['add', 'deploys go out on fridays']).json.added, false);
  assert.equal(memory(['add', '--about-user', 'Writes C++']).json.added, true);
  assert.equal(memory(['add', '--about-user', 'Writes C#']).json.added, true);
  assert.match(folder.read('MEMORY.md'), /^- \[\d{4}-\d\d-\d\d user\] Deploys go out on Fridays\.\n$/);
  assert.equal(fs.statSync(folder.file('MEMORY.md')).mode & 0o777, 0o600);
  assert.match(project.agentd(['memory'], { cwd: project.home }).stdout, /Fridays[^]*USER\.md\n.*C\+\+\n.*C#/);
  assert.deepEqual(fs.readdirSync(project.home), ['.config']);

  for (const args of [['add'], ['add', 'x'.repeat(1001)], ['search'], ['show', '../config.yaml'], ['serch', 'x']]) {
    assert.equal(memory(args).status, 2, args.join(' '));
  }
  assert.match(project.agentd(['memory', '--agent', 'biltin']).stderr, /did you mean "builtin"/);
  assert.equal(project.agentd(['-C', 'mistyped', 'memory', 'add', 'For the project']).status, 2);
  assert.deepEqual(project.agentd(['memory', '--json']).json.items, [], "in a repository it lists the project's notes");
});

test('entries added at once by many processes all arrive', async (t) => {
  const { project, folder } = memoryOf(t);
  const texts = Array.from({ length: 12 }, (_, index) => `Fact ${index % 10}`);
  await Promise.all(texts.map((text) => project.start(['memory', '--agent', 'builtin', 'add', text]).done));
  assert.deepEqual(folder.read('MEMORY.md').match(/Fact \d/g).sort(), texts.slice(0, 10));
});

test('secrets are refused, and talk about them is not', (t) => {
  const { project, memory, folder } = memoryOf(t);
  project.write({ [path.join(project.home, '.config/agentd/.env')]: 'OPENAI_API_KEY=plainlowercasewords\n' });
  const random = 'q7Zr2Lk9XwB4mN1vTp8sHd3Yc6FgJ0aE';
  for (const text of [
    'It is plainlowercasewords',
    ...['sk-ant-', 'ghp_', 'xoxb-', 'AIza', ''].map((prefix) => `Use ${prefix}${random}`),
    `Use AKIA${'Q7'.repeat(8)}`,
    `Has -----BEGIN RSA ${'PRIVATE'} KEY----- MIIB`,
    'The database is postgres://app:s3cret@db.example/app',
    'Send Authorization: Bearer abc123def456ghi',
    'My password is swordfish',
    'The password for the staging database is: hunter2',
    'The passphrase is "my old red horse"',
    'DB_PASSWORD=hunter2',
    '{"api_key": "abc123def456"}',
    'Logs in with password hunter2',
    'Uses hunter2 as the admin password',
    'The PIN is 4821',
    'The wifi pw is Tr0ub4dor',
    'OpenAI key (work): 3f9a8b7c6d5e4f3a2b1c',
    'Check it with curl -s -u admin:hunter2 https://ci.example',
    'Connect with mysql -u root -pHunter2 app',
    '数据库密码是hunter2',
    '我的密码：123456',
    '口令改成了 abc12345',
    '密码是「芝麻开门」',
    '我的 API 密钥为 abc123def456',
    'token是abc123def456',
  ]) {
    assert.equal(memory(['add', text]).json.error?.code, 'holds_secret', text);
  }
  assert.equal(folder.read('MEMORY.md'), '');
  for (const text of [
    'The password is stored in 1Password',
    'The password is in the vault, and passwords are rotated monthly',
    'The API key is OPENAI_API_KEY in the environment',
    'The token limit is 200000, and the primary key is user_id',
    'The SSH key is ~/.ssh/id_ed25519',
    'The SSH key is id_ed25519, the cache key is node-20-linux and the Jira key is PROJ2024',
    'The key is internationalization',
    'What we pin: node 20. On the server, pwd is /srv',
    'Connect with mysql -u root -p app, or curl -u admin:$PASSWORD',
    'The database is postgres://app:${DB_PASSWORD}@db.example:5432/app',
    'Release 2 was commit 5bd3ca7e9fdd39e686f030e19348562e5ef91d69',
    'Uses sk-learn and Http2ConnectionPoolManagerFactoryBean42',
    '密码保存在1Password里，密码长度是12位',
  ]) {
    assert.equal(memory(['add', text]).json.added, true, text);
  }
});

test('search ranks English and Chinese, and takes no character as syntax', (t) => {
  const { folder, found } = memoryOf(t);
  folder.write({
    'MEMORY.md': '- We deploy on Fridays\n- The Café database is PostgreSQL\n\n- Deploying the database needs a backup\n- 生产数据库用的是PostgreSQL\n',
    'USER.md': '- 用户养了一只猫，名字叫团子\n- 用户住在杭州，喜欢数学\n- Says NOT and OR a lot\n',
    'HISTORY.md': '- Chose the colours\n',
  });
  assert.deepEqual(found('DEPLOYED').sort(), ['MEMORY.md:1', 'MEMORY.md:4']);
  assert.equal(found('How is the database deployed?')[0], 'MEMORY.md:4');
  for (const [query, ...expected] of [
    ['cafe', 'MEMORY.md:2'],
    ['colour', 'HISTORY.md:1'],
    ['猫', 'USER.md:1'],
    ['杭州', 'USER.md:2'],
    ['数据库', 'MEMORY.md:5'],
    ['我的猫叫什么？', 'USER.md:1'],
    ['我住在哪里', 'USER.md:2'],
    ['ＰｏｓｔｇｒｅＳＱＬ生产', 'MEMORY.md:5', 'MEMORY.md:2'],
    ['NOT', 'USER.md:3'],
    ['"colours', 'HISTORY.md:1'],
    ['words: colours* NEAR(x) -y ^z', 'HISTORY.md:1'],
    ['* " ( 😀'],
    ['州杭'],
  ]) {
    assert.deepEqual(found(query), expected, query);
  }
});

test('files as users save them are read, and stay as they were saved', (t) => {
  const { memory, found, folder } = memoryOf(t);
  const utf16 = Buffer.from('\uFEFF- Likes tea\r\n', 'utf16le');
  folder.write({ 'Memory.md': '\uFEFF- Use tabs\r\n- The password: hunter2\r\n- Last', 'USER.md': utf16 });
  assert.equal(memory(['add', 'Use tabs']).json.added, false);
  memory(['add', 'New']);
  assert.match(folder.read('Memory.md'), /^\uFEFF- Use tabs\r\n- The password: hunter2\r\n- Last\r\n- \[.*\] New\r\n$/);
  const [facts, user] = memory(['show']).json.items;
  assert.match(facts.text, /^- Use tabs\n- The password: \[hidden\]\n- Last\n/);
  assert.deepEqual([found('last'), found('hunter2')], [['MEMORY.md:3'], []]);
  assert.match(user.problem, /save it as UTF-8/);
  assert.match(memory(['search', 'tea']).stderr, /not searched: .*USER\.md is not UTF-8/);
  assert.equal(memory(['add', '--about-user', 'Tall']).json.error.code, 'memory_file_unusable');
  assert.deepEqual(fs.readFileSync(folder.file('USER.md')), utf16);
});

test('an edit that is refused keeps what was typed', (t) => {
  const { memory, folder } = memoryOf(t);
  const edit = (script) => memory(['edit', 'user'], { EDITOR: `f() { ${script}; }; f` });
  const draftOf = ({ json }) => fs.readFileSync(json.error.message.match(/kept in (.*)/)[1], 'utf8');
  const secret = edit(`printf 'Likes tea\\npassword: hunter2\\n' > "$1"`);
  assert.match(secret.json.error.message, /line 2/);
  assert.deepEqual([secret.status, draftOf(secret), folder.read('USER.md')], [2, 'Likes tea\npassword: hunter2\n', '']);

  assert.equal(edit('sed -i 2d "$1"').status, 0);
  assert.deepEqual([folder.read('USER.md'), fs.readdirSync(folder.file('.'))], ['Likes tea\n', ['USER.md']]);

  assert.equal(edit('echo Half > "$1"; false').json.error.code, 'editor_failed');
  const late = edit(`echo Mine > "$1"; echo Theirs >> '${folder.file('USER.md')}'`);
  assert.deepEqual([late.json.error.code, draftOf(late), folder.read('USER.md')], ['memory_changed', 'Mine\n', 'Likes tea\nTheirs\n']);
});

test('REST replaces a file unless it has changed or the text holds a secret', async (t) => {
  const { project, memory, folder } = memoryOf(t);
  const files = async () => (await answers(200, project.api('GET', '/agents/builtin/memory'))).items;
  const put = (status, body, name = 'MEMORY.md') => answers(status, project.api('PUT', `/agents/builtin/memory/${name}`, body));
  assert.deepEqual((await files()).map(({ name, text }) => name + text), ['MEMORY.md', 'USER.md', 'HISTORY.md']);
  const saved = await put(200, { text: '- 喜欢绿茶\n', version: (await files())[0].version });
  assert.deepEqual(saved, (await files())[0]);
  assert.deepEqual((await answers(200, project.api('GET', '/agents/builtin/memory-search?query=茶'))).items, [
    { file: 'MEMORY.md', line: 1, text: '- 喜欢绿茶' },
  ]);

  memory(['add', 'Meanwhile']);
  const before = folder.read('MEMORY.md');
  assert.equal((await put(409, { text: 'Mine', version: saved.version })).code, 'memory_changed');
  const refusal = await put(400, { text: 'password: hunter2' });
  assert.equal(refusal.code, 'holds_secret');
  assert.doesNotMatch(refusal.detail, /hunter2/);
  await put(400, {});
  await put(413, { text: 'x'.repeat(2 ** 20 + 1) });
  await put(404, { text: 'x' }, 'HELD.md');
  assert.equal(folder.read('MEMORY.md'), before);
  await put(200, { text: '', version: (await files())[0].version });
  assert.equal(folder.read('MEMORY.md'), '');
});

test('knowledge files are listed, added and removed, and no path leads out', async (t) => {
  const { project, folder } = memoryOf(t);
  const route = '/agents/builtin/knowledge';
  const list = async () => (await answers(200, project.api('GET', route))).items.map((file) => [file.path, file.problem]);
  assert.deepEqual(await list(), []);
  await answers(200, project.api('PUT', route, { path: 'guides/发布.md', text: '# Steps\n' }));
  assert.equal(folder.read('knowledge/guides/发布.md'), '# Steps\n');
  folder.write({ 'knowledge/a.pdf': '%PDF\0', 'knowledge/big.txt': 'x'.repeat(4 * 2 ** 20 + 1), 'knowledge/.git/HEAD': 'x', 'USER.md': 'Mine' });
  fs.symlinkSync('..', folder.file('knowledge/up'));
  assert.deepEqual(await list(), [
    ['a.pdf', 'not UTF-8 text'], ['big.txt', 'larger than 4 MiB'], ['guides/发布.md', ''], ['up', 'a link or a special file'],
  ]);

  for (const bad of ['../USER.md', 'up/USER.md', folder.file('USER.md'), '.git/HEAD', 'a\nb']) {
    assert.equal((await answers(400, project.api('PUT', route, { path: bad, text: 'x' }))).code, 'path_forbidden', bad);
    await answers(400, project.api('DELETE', `${route}?path=${encodeURIComponent(bad)}`));
  }
  assert.equal(folder.read('USER.md'), 'Mine');
  for (const taken of ['guides', 'a.pdf/b']) await answers(409, project.api('PUT', route, { path: taken, text: 'x' }));
  await answers(200, project.api('DELETE', `${route}?path=guides/发布.md`));
  await answers(404, project.api('DELETE', `${route}?path=guides/发布.md`));
});
