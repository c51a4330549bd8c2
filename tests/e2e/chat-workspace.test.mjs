// A conversation's folder, its snapshots, and restoring them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { heldReply, scriptedChat } from './support/chat.mjs';
import { killDaemon } from './support/crashes.mjs';
import { until } from './support/project.mjs';
import { exits, worker } from './support/runs.mjs';

/** Everything below a folder, with its type, permissions and bytes. Names are bytes too. */
function contentsOf(folder, prefix = '') {
  return Object.assign({}, ...fs.readdirSync(Buffer.from(folder + prefix, 'latin1'), 'latin1').map((name) => {
    const [key, file] = [`${prefix}/${name}`, Buffer.from(`${folder}${prefix}/${name}`, 'latin1')];
    const status = fs.lstatSync(file);
    const bytes = status.isSymbolicLink() ? fs.readlinkSync(file) : status.isFile() ? fs.readFileSync(file, 'latin1') : '';
    return { [key]: [status.mode.toString(8), bytes], ...(status.isDirectory() && contentsOf(folder, key)) };
  }));
}

async function conversation(t) {
  const chat = await scriptedChat(t);
  const { project, replies } = chat;
  const { id, workspace } = (await project.api('POST', '/conversations', {})).body;
  const call = (method, route, body) => project.api(method, `/conversations/${id}${route}`, body);
  const shell = (script) => execFileSync('sh', ['-ec', script], { cwd: workspace, env: project.env });
  /** A turn during which this script runs in the folder. */
  async function turn(script) {
    replies.push(() => shell(script) && { text: 'Done' });
    assert.equal((await call('POST', '/messages', { text: 'Go' })).status, 202);
    assert.equal((await project.api('GET', `/runs/${id}/wait?timeout=2m`)).body.status, 'completed');
  }
  const snapshots = async () => (await call('GET', '/snapshots')).body.items;
  const restore = (snapshot) => call('POST', '/restore', { snapshot });
  return { ...chat, id, workspace, call, shell, turn, snapshots, restore };
}

test('a restore is exact, whatever the folder and the user tell git', async (t) => {
  const { project, workspace, call, shell, turn, snapshots, restore } = await conversation(t);
  const marker = path.join(project.base, 'filter-ran');
  fs.writeFileSync(path.join(project.home, '.gitconfig'), `[filter "mine"]\nclean = touch ${marker}\nsmudge = touch ${marker}\n`
    + '[core]\nautocrlf = true\nsymlinks = false\nfilemode = false\n[commit]\ngpgSign = true\n');
  const repositoryBefore = [project.git('count-objects', '-v'), project.git('for-each-ref')];

  await turn('true');
  assert.deepEqual(await snapshots(), []);
  await turn(String.raw`
    echo '* text=auto eol=lf ident filter=mine' > .gitattributes; echo '*' > .gitignore; ln -s /etc/passwd .gitmodules
    printf 'a\r\n$Id$\n' > crlf.txt; printf '\0\1\377' > binary; : > empty; echo x > run.sh; chmod 751 run.sh; echo x > private; chmod 600 private
    mkdir -p hollow/inner locked swap; echo x > locked/a; chmod 555 locked; echo x > swap/a; echo x > turns; ln -s nowhere dangling
    echo x > "$(printf 'new\nline %%0A "quoted\\')"; echo x > "$(printf 'caf\351')"; echo x > ./-rf; echo x > 中文`);
  const first = contentsOf(workspace);
  await turn(`chmod 755 locked; rm -r locked hollow swap .gitmodules new* caf*; ln -s ${project.home} swap; rm turns; mkdir turns; echo x > turns/a
    printf 'b\\n' > crlf.txt; chmod 644 run.sh`);
  const second = contentsOf(workspace);

  const [newest, oldest] = await snapshots();
  assert.deepEqual([newest.id, newest.turn, oldest.id, oldest.turn], ['s2', 't3', 's1', 't2']);
  const kinds = Object.fromEntries(newest.changes.map((change) => [change.path, change.kind]));
  assert.deepEqual([kinds['run.sh'], kinds.swap, kinds['swap/a'], kinds['new\nline %0A "quoted\\'], kinds.empty], ['modified', 'added', 'deleted', 'deleted', undefined]);

  shell('echo mine > edited');
  const edited = contentsOf(workspace);
  assert.equal((await restore('s1')).body.id, 's4');
  assert.deepEqual(contentsOf(workspace), first);
  assert.ok(!fs.existsSync(path.join(project.home, 'a')), 'nothing is written through a link');
  for (const [id, contents] of [['s3', edited], ['s2', second]]) {
    assert.equal((await restore(id)).status, 200);
    assert.deepEqual(contentsOf(workspace), contents);
  }
  const page = (await call('GET', '/snapshots?limit=4')).body;
  assert.deepEqual(page.items.map(({ label }) => label), ['Restored s2', 'Restored s3', 'Restored s1', 'Before restoring s1']);
  assert.deepEqual((await call('GET', `/snapshots?cursor=${page.next_cursor}`)).body.items.map(({ id }) => id), ['s2', 's1']);
  for (const id of ['s99', 's0', 's-1', 'HEAD']) assert.equal((await restore(id)).body.code, 'unknown_snapshot');

  assert.ok(!fs.existsSync(marker));
  assert.deepEqual([project.git('count-objects', '-v'), project.git('for-each-ref')], repositoryBefore);
  project.git('--git-dir', '.codex-multi-agent/runs/r1/snapshots.git', 'fsck', '--strict');
});

test('a restore never removes what no snapshot holds', async (t) => {
  const { workspace, call, shell, turn, restore } = await conversation(t);
  await turn('echo small > data; echo x > app');
  await turn(`rm app; mkdir -p app/node_modules/dep clone; echo x > app/node_modules/dep/a; echo x > app/main.js
    git init -q clone; echo x > clone/a; mkfifo pipe; truncate -s 101M data`);
  const listed = async (query) => (await call('GET', `/files${query}`)).body.items.map((file) => file.path);
  assert.deepEqual(await listed('?snapshot=s2'), ['app/main.js', 'clone/a']);
  assert.deepEqual(await listed(''), ['app/main.js', 'clone/a', 'data']);

  for (const [obstacle, moving] of [['app/node_modules, data', 'mv data big'], ['app/node_modules', 'mv app other']]) {
    const refused = await restore('s1');
    assert.deepEqual([refused.status, refused.body.code], [409, 'not_in_snapshot']);
    assert.match(refused.body.detail, new RegExp(`move away ${obstacle}$`));
    assert.ok(fs.existsSync(path.join(workspace, 'clone/a')), 'a refusal changes nothing');
    shell(moving);
  }
  assert.equal((await restore('s1')).status, 200);
  assert.deepEqual(await listed(''), ['app', 'big', 'data']);
  for (const kept of ['other/node_modules/dep/a', 'clone/.git/HEAD', 'pipe']) assert.ok(fs.existsSync(path.join(workspace, kept)), kept);
});

test('reading files', async (t) => {
  const { project, call, turn } = await conversation(t);
  fs.writeFileSync(path.join(project.home, 'secret'), 'not for the panel');
  await turn(`mkdir d; echo old > d/a; printf 'a\\0' > binary; yes | head -c 2000000 > long; mkfifo pipe
    ln -s ${project.home}/secret link; ln -s ${project.home} folder`);
  await turn('echo newer > d/a');
  const read = async (name, snapshot) => (await call('GET', `/file?${new URLSearchParams({ path: name, snapshot })}`)).body;

  assert.deepEqual(await read('./d/a', ''), { path: 'd/a', size: 6, link: false, binary: false, text: 'newer\n', truncated: false });
  assert.equal((await read('d/a', 's1')).text, 'old\n');
  for (const snapshot of ['', 's1']) {
    const [binary, long, link] = [await read('binary', snapshot), await read('long', snapshot), await read('link', snapshot)];
    assert.deepEqual([binary.binary, binary.text, long.size, long.text.length, long.truncated], [true, '', 2000000, 1 << 20, true]);
    assert.deepEqual([link.link, link.text], [true, `${project.home}/secret`]);
    for (const name of ['folder/secret', 'pipe', 'd', 'absent']) assert.equal((await read(name, snapshot)).code, 'file_not_found', name);
    for (const name of ['../tree/d/a', `${project.home}/secret`]) assert.equal((await read(name, snapshot)).code, 'path_forbidden', name);
  }
  const page = (await call('GET', '/files?limit=3')).body;
  const rest = (await call('GET', `/files?cursor=${page.next_cursor}`)).body;
  assert.deepEqual([...page.items, ...rest.items].map((file) => file.path), ['binary', 'd/a', 'folder', 'link', 'long']);
});

test("a folder's life", async (t) => {
  const { project, replies, id, workspace, call, shell, turn, snapshots, restore } = await conversation(t);
  const text = () => fs.readFileSync(path.join(workspace, 'a'), 'utf8');
  await turn('echo first > a');

  await t.test('what the user changed between turns is kept before a turn overwrites it', async () => {
    shell('echo mine > a');
    await turn('echo second > a');
    assert.deepEqual((await snapshots()).map(({ turn: by }) => by), ['t2', '', 't1']);
    assert.equal((await call('GET', '/file?path=a&snapshot=s2')).body.text, 'mine\n');
  });

  await t.test('a restore is refused while a turn runs, and a cancelled turn leaves a snapshot', async () => {
    replies.push(() => shell('echo third > a') && heldReply('Working'));
    await call('POST', '/messages', { text: 'Go' });
    await until(() => text() === 'third\n');
    const refused = await restore('s1');
    assert.deepEqual([refused.status, refused.body.code, text()], [409, 'turn_running', 'third\n']);
    await call('POST', '/cancel');
    await project.api('GET', `/runs/${id}/wait?timeout=2m`);
    assert.equal((await snapshots())[0].turn, 't3');
  });

  await t.test('a turn that starts during a restore waits for all of it', async () => {
    await turn('mkdir many; for n in $(seq 300); do echo same > many/$n; done');
    const [{ id: full }] = await snapshots();
    await turn('rm -r many');
    // A git that stops before it writes the files out, until it is told to go on.
    const [bin, reached, go] = ['bin', 'reached', 'go'].map((name) => path.join(project.base, name));
    project.write({ [`${bin}/git`]: `#!/bin/sh\ncase "$*" in *checkout-index*) touch ${reached}; until test -e ${go}; do sleep 0.02; done; esac\nexec /usr/bin/git "$@"\n` });
    fs.chmodSync(`${bin}/git`, 0o755);
    project.env.PATH = `${bin}:${project.env.PATH}`;
    exits(0, await project.start(['chat', '--continue', 'Take this PATH']).done);

    const restoring = restore(full);
    await until(() => fs.existsSync(reached));
    const turning = turn('ls many | wc -l > count');
    await until(async () => (await call('GET', '')).body.status === 'running');
    fs.writeFileSync(go, '');
    assert.equal((await restoring).status, 200);
    await turning;
    assert.equal(fs.readFileSync(path.join(workspace, 'count'), 'utf8'), '300\n');
  });

  await t.test('snapshots outlast a crash, and bring back a folder that was lost', async () => {
    const before = contentsOf(workspace);
    await killDaemon(project);
    fs.rmSync(path.dirname(workspace), { recursive: true });
    fs.writeFileSync(project.path(`.codex-multi-agent/runs/${id}/snapshots.git/refs/heads/snapshots.lock`), '');
    project.connect();
    assert.equal((await call('GET', '/file?path=a')).body.text, 'third\n');
    await turn('true');
    assert.deepEqual(contentsOf(workspace), before);
    assert.equal((await restore('s1')).status, 200);
  });

  await t.test('gc and other runs leave it, and deleting the conversation removes it', async () => {
    const work = exits(0, project.run({ task: 'Work', tasks: [worker('a', 'true')] }));
    assert.equal((await project.api('GET', `/conversations/${work.id}/files`)).status, 404);
    const { runs } = exits(0, project.agentd(['gc', '--older-than', '0', '--json']));
    assert.match(runs.find((run) => run.id === id).reason, /conversation/);
    assert.equal(text(), 'first\n');
    exits(0, project.agentd(['delete', id]));
    assert.deepEqual([workspace, project.path(`.codex-multi-agent/runs/${id}`)].filter(fs.existsSync), []);
  });
});
