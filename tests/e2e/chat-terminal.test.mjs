// `agentd chat` and `agentd usage`, in pipes, on a terminal and outside git.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { heldReply, scriptedChat } from './support/chat.mjs';
import { killDaemon } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { exits, worker } from './support/runs.mjs';
import { controlCharacter, onTerminal } from './support/terminal.mjs';

const writing = (name, content) => ({ calls: [{ name: 'write_file', arguments: { path: name, content } }] });
const prompt = /\n> $/;

test('one turn', async (t) => {
  const prices = { input: 1000, cached_input: 0, output: 2000 };
  const { project, provider, replies, agentd } = await scriptedChat(t, { prices });

  await t.test('the reply streams to standard output, and tool calls go to standard error', async () => {
    const held = heldReply('First half', ', second half');
    replies.push({ text: 'Looking', calls: [{ name: 'read_file', arguments: { path: 'absent' } }] }, held);
    const chat = project.start(['chat', 'Hello']);
    await until(() => chat.output.stdout.includes('First half'));
    held.release();
    const { status, stdout, stderr } = await chat.done;
    assert.deepEqual([status, stdout], [0, 'Looking\nFirst half, second half\n']);
    assert.match(stderr, /^ {2}- read_file .*absent.*\n {2}! read_file failed: .+\n$/);
  });

  await t.test('--json gives the turn, with the usage of all its calls', async () => {
    replies.push({ ...writing('a', 'x'), usage: { input: 100, output: 10 } }, { text: 'Done', usage: { input: 200, output: 5 } });
    const { usage, workspace, ...turn } = exits(0, await agentd(['chat', 'Write', '--json']));
    assert.deepEqual(turn, { conversation: 'r2', turn: 't1', status: 'completed', reason: '', reply: 'Done' });
    assert.deepEqual([usage.input_tokens, usage.output_tokens, usage.cost_usd.toFixed(2)], [300, 15, '0.33']);
    assert.equal(fs.readFileSync(path.join(workspace, 'a'), 'utf8'), 'x');
  });

  await t.test('--continue takes the newest, --resume the one named, and standard input gives the text', async () => {
    const newest = exits(0, await agentd(['chat', '--continue', '--json'], { input: '\ufeffone\r\ntwo\r\n' }));
    assert.deepEqual([newest.conversation, newest.turn, newest.reply], ['r2', 't2', 'Heard: one\ntwo']);
    assert.equal((await agentd(['chat', '--resume', 'r1', '--model', 'mock/other', '-'], { input: '[a,b]' })).stdout, 'Heard: [a,b]\n');
    assert.deepEqual([provider.requests.at(-1).messages[0].text, provider.requests.at(-1).body.model], ['Hello', 'other']);
    assert.match(project.agentd(['chat', '--list']).stdout, /^RUN .*\nr2 +completed +2 .* builtin +Write\nr1 +completed +2 .* Hello\n$/);
  });

  await t.test('bad input exits with 2 and starts nothing', async () => {
    const cases = [
      [[], '', /empty/],
      [[], Buffer.from('hello', 'utf16le'), /not UTF-8/],
      [[], Buffer.from('caf\xe9', 'latin1'), /not UTF-8/],
      [['x', '--resume', 'r9'], '', /r9/],
      [['x', '--resume', 'r1', '--continue'], '', /only one of/],
      [['x', '--resume', 'r1', '--agent', 'other'], '', /with the agent builtin/],
      [['x', '--agent', 'nobody'], '', /nobody/],
    ];
    for (const [args, input, message] of cases) {
      const result = await agentd(['chat', ...args], { input });
      exits(2, result);
      assert.match(result.stderr, message);
    }
    assert.deepEqual(project.agentd(['chat', '--list', '--json']).json.items.map(({ turns }) => turns), [2, 2]);
  });

  await t.test('usage sums the calls, and does not pass off an unknown cost as zero', () => {
    const { stdout } = project.agentd(['usage', '--days', '2']);
    assert.match(stdout, /mock\/other +1 +0 .* unknown\n/);
    assert.match(stdout, /mock\/scripted +\d .* \$\d+\.\d{4}\n/);
    assert.match(stdout, /\ntotal +6 +0 .* over \$/);
    exits(2, project.agentd(['usage', '--days', 'many']));
  });

  await t.test('other verbs pass over conversations, and make sense of one that is named', () => {
    assert.match(project.agentd(['status']).stderr, /only conversations/);
    const status = project.agentd(['status', 'r1']).stdout;
    assert.match(status, /t2 .*completed[^]*It is a conversation/);
    assert.doesNotMatch(status, /GATE/);
    assert.match(project.agentd(['logs', 'r2']).stdout, /^> Write\n {2}- write_file .*\nDone\n\n> one\n> two\nHeard: one\ntwo\n$/);
    assert.match(project.agentd(['logs', 'r2/t2']).stdout, /^> one\n/);
    for (const verb of ['land', 'diff', 'report', 'retry']) assert.match(project.agentd([verb, 'r1']).stderr, /r1 is a conversation/);
    exits(0, project.run({ task: 'Work', tasks: [worker('a')] }));
  });

  await t.test('a failed turn exits with 1 and says why', async () => {
    replies.push({ fault: 'no_credit' });
    const result = await agentd(['chat', 'Fail']);
    assert.deepEqual([result.status, result.stdout], [1, '']);
    assert.match(result.stderr, /^r4\/t1 failed: .*quota/);
    assert.equal(project.agentd(['status', '--json']).json.id, 'r3');
  });

  await t.test('a model cannot drive the terminal, wherever its text is split', async () => {
    const held = heldReply('a\x1b', '[2Jb\x1b]0;title\x07\u009b31m\rc');
    replies.push({ calls: [{ name: 'read_file', arguments: '{"path": "\x1b[2J\u009b"}' }] }, held);
    const chat = project.start(['chat', 'Clear']);
    await until(() => chat.output.stdout.includes('a'));
    held.release();
    const { stdout, stderr } = await chat.done;
    assert.equal(stdout, 'a\\x1b[2Jb\\x1b]0;title\\x07\\u009b31m\\x0dc\n');
    assert.match(stderr, /\\x1b\[2J/);
    assert.doesNotMatch(stderr + project.agentd(['logs', 'r5']).stdout, controlCharacter);
  });

  await t.test('it outlives its daemon, and repeats only a reply that then begins differently', async () => {
    for (const [again, shown] of [[['Ha', 'lf and whole'], 'Half and whole\n'], [['Ha', 'rdly'], 'Half\nHardly\n']]) {
      replies.push(heldReply('Half'), { text: again });
      const chat = project.start(['chat', 'Survive']);
      await until(() => chat.output.stdout.includes('Half'));
      await killDaemon(project);
      const { status, stdout, stderr } = await chat.done;
      assert.deepEqual([status, stdout, stderr.includes('starts again')], [0, shown, shown.includes('Hardly')]);
    }
  });

  await t.test('an interrupt cancels the turn', async () => {
    replies.push(heldReply('Long'));
    const chat = project.start(['chat', 'Stop']);
    await until(() => chat.output.stdout.includes('Long'));
    chat.child.kill('SIGINT');
    assert.deepEqual(await chat.done, { status: 1, stdout: 'Long\n', stderr: 'r8/t1 was cancelled.\n' });
  });
});

test('with no model, chat says how to add one', (t) => {
  const result = new Project(t).agentd(['chat', 'Hello', '--json']);
  assert.equal(exits(2, result).error.code, 'no_model');
  assert.match(result.stderr, /API_KEY/);
});

test('a dialogue on a terminal', async (t) => {
  const { project, replies } = await scriptedChat(t);
  const terminal = onTerminal(project, ['chat']);
  t.after(() => terminal.child.kill());
  assert.match(await terminal.type('', prompt), /^r1: talking with builtin/);
  assert.match(await terminal.type('two\\\nlines\n', /Heard[^]*\n> $/), /Heard: two\nlines\n/);

  replies.push(heldReply('Going on'));
  await terminal.type('talk\n', /Going on/);
  assert.match(await terminal.type('\x03', prompt), /r1\/t2 was cancelled/);
  assert.match(await terminal.type('half a lin\x03', prompt), /Ctrl-D/);
  assert.match(await terminal.type('/etc/hosts is what?\n', prompt), /\/etc\/hosts is what\?\n\n> $/);

  replies.push(writing('a.txt', 'one'), { text: 'Ok' }, writing('a.txt', 'three'), { text: 'Ok' });
  await terminal.type('write\n', prompt);
  await terminal.type('again\n', prompt);
  assert.match(await terminal.type('/snapshots\n', prompt), /s2 .* After t5 +a\.txt\ns1 .* After t4/);
  assert.match(await terminal.type('/restore s9\n', prompt), /no snapshot "s9"/);
  assert.match(await terminal.type('/restore s1\n', prompt), /Restored s1: 1 file changed/);
  assert.match(await terminal.type('/files\n', prompt), /a\.txt +3\n/);
  assert.match(await terminal.type('/fils\n', prompt), /did you mean "\/files"/);
  assert.match(await terminal.type('/help\n', prompt), /\/restore ID/);
  assert.match(await terminal.type('/new\n', prompt), /--resume r1\nr2: talking/);
  terminal.child.stdin.write('\x04');
  assert.equal(await terminal.done, 0);
  assert.deepEqual(project.agentd(['chat', '--list', '--json']).json.items.map(({ id }) => id), ['r1'], 'an unused conversation is not kept');

  const resumed = onTerminal(project, ['chat', '--continue']);
  t.after(() => resumed.child.kill());
  assert.match(await resumed.type('', /Ok\n\n> $/), /> again\n {2}- write_file/);
  resumed.child.stdin.write('/exit\n');
  assert.equal(await resumed.done, 0);
});

test('a turn that needs a decision exits with 3 in a pipe, and asks on a terminal', async (t) => {
  const { project, replies, agentd } = await scriptedChat(t);
  await project.api('POST', '/conversations', { budget: { tokens: 1000 } });
  replies.push({ ...writing('a', 'x'), usage: { input: 1500, output: 1 } }, { text: 'Went on' });
  const result = await agentd(['chat', '--continue', 'Spend', '--json']);
  assert.equal(exits(3, result).status, 'waiting');
  assert.match(result.stderr, /r1\/t1 waits: .*\nNext: agentd approvals/);
  assert.match(project.agentd(['approvals']).stdout, /r1\/\w+ +pending .*budget/);

  const terminal = onTerminal(project, ['chat', '--resume', 'r1']);
  t.after(() => terminal.child.kill());
  await terminal.type('', /Approve\?/);
  assert.match(await terminal.type('y\n', prompt), /Went on/);
  terminal.child.stdin.write('\x04');
  assert.equal(await terminal.done, 0);
});

test('outside git', async (t) => {
  const { project, replies, agentd } = await scriptedChat(t);
  const cwd = path.join(project.base, 'plain');
  const personal = path.join(project.home, '.local/state/agentd/personal');
  fs.mkdirSync(cwd);
  const outside = (...args) => agentd(args, { cwd });
  const refuses = async (...args) => assert.equal(exits(2, await outside(...args, '--json')).error.code, 'not_a_repository');
  // The repository that the project's clean-up stops the daemon of.
  project.root = cwd;

  await t.test('only chat and the panel make the personal workspace', async () => {
    for (const verb of ['stop', 'url', 'token', 'usage', 'approvals', 'status']) await refuses(verb);
    await refuses('-C', 'absent', 'chat', 'Hello');
    assert.ok(!fs.existsSync(personal));
    const [first, second] = await Promise.all([outside('open', '--print'), outside('chat', 'Hello')]);
    assert.match(first.stdout, /#token=/);
    assert.equal(second.stdout, 'Heard: Hello\n');
    assert.ok(second.stderr.includes(personal));
  });

  await t.test('commands run there in the sandbox, which hides its store', async () => {
    const command = `echo made > out.txt; ls -A ${personal}/.codex-multi-agent >> out.txt`;
    replies.push({ calls: [{ name: 'exec', arguments: { command } }] }, { text: 'Ran' });
    const { workspace } = exits(0, await outside('chat', '--continue', 'Run', '--json'));
    assert.equal(fs.readFileSync(path.join(workspace, 'out.txt'), 'utf8'), 'made\n');
    assert.ok(fs.existsSync(path.join(personal, '.codex-multi-agent/token')));
  });

  await t.test('verbs that look at or decide a conversation join it; those for a repository refuse', async () => {
    for (const args of [['url'], ['token'], ['usage'], ['approvals'], ['status', 'r1'], ['logs', 'r1'], ['delete', 'r1']]) exits(0, await outside(...args));
    for (const args of [['run', project.runFile({ task: 'x', tasks: [worker('a')] })], ['init'], ['land']]) await refuses(...args);
    assert.equal(exits(0, await outside('stop', '--json')).stopped, true);
    assert.deepEqual(fs.readdirSync(cwd), []);
  });

  await t.test('a checkout that git cannot use is not taken for a plain folder', async () => {
    fs.mkdirSync(path.join(project.base, 'broken'));
    fs.writeFileSync(path.join(project.base, 'broken/.git'), 'gitdir: /absent\n');
    await refuses('-C', '../broken', 'chat', 'Hello');
  });
});
