// Attachments: how they are uploaded or refused, and how agents read them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { calling, chatProject, replies } from './support/builtin.mjs';
import { StdioPeer } from './support/mcp-wire.mjs';
import { Project, sourceRoot } from './support/project.mjs';
import { done, oneWorkerEach, projectWithAgents } from './support/real-agents.mjs';
import { exits, Signals, worker } from './support/runs.mjs';

const limit = 50 << 20;
const toolNames = ['list_attachments', 'read_attachment', 'preview_table', 'extract_pdf_text', 'image_metadata'];

const samples = fs.mkdtempSync(path.join(os.tmpdir(), 'agentd-samples-'));
after(() => fs.rmSync(samples, { recursive: true }));
execFileSync('/usr/bin/python3', [path.join(sourceRoot, 'tests/e2e/support/attachment_files.py')], { cwd: samples });

/** The path of a sample, which is written first if it has a `content`. */
function sample(name, content) {
  if (content !== undefined) fs.writeFileSync(path.join(samples, name), content);
  return path.join(samples, name);
}

const attaching = (names) => names.flatMap((name) => ['--attach', sample(name)]);
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const uploadsOf = (project) => fs.readdirSync(project.path('.codex-multi-agent/uploads'));

function send(project, method, route, body, headers = {}) {
  const { url, token } = project.daemon ?? project.connect();
  return fetch(`${url}/api/v1${route}`, { method, body, duplex: 'half', headers: { authorization: `Bearer ${token}`, connection: 'close', ...headers } });
}

async function upload(project, name, bytes = fs.readFileSync(sample(name))) {
  const response = await send(project, 'POST', `/attachments?name=${encodeURIComponent(name)}`, bytes);
  return { status: response.status, body: await response.json() };
}

/** Starts a run whose Worker waits, and gives an MCP peer that speaks as that Worker. */
async function agentWith(t, project, names) {
  const signals = new Signals(project);
  const command = `printf '%s\\n' "$AGENTD_URL|$AGENTD_TASK_TOKEN|$AGENTD_ATTACHMENTS" > ${signals.path('access')}; ${signals.awaiting('go')}`;
  exits(0, project.run({ task: 'Read', tasks: [worker('a', command)] }, '--detach', ...attaching(names)));
  const [AGENTD_URL, AGENTD_TASK_TOKEN, AGENTD_ATTACHMENTS] = (await signals.received('access')).split('|');
  return new StdioPeer(t, project, { args: ['mcp', '--task'], env: { ...project.env, AGENTD_URL, AGENTD_TASK_TOKEN, AGENTD_ATTACHMENTS } });
}

async function assertRefused(peer, tool, args, code, message) {
  const reply = await peer.call(tool, args);
  assert.equal(reply.code, code, JSON.stringify(reply));
  assert.match(reply.error, message);
}

test('uploads', async (t) => {
  const project = new Project(t);
  const start = (ids) => project.api('POST', `/runs?attachments=${ids.join()}`, { task: 'Keep', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] });

  await t.test('a bad file is refused with its cause, and nothing is kept', async () => {
    const cases = [
      ['locked.xlsx', 'attachment_encrypted', /locked.xlsx is encrypted/], ['locked.pdf', 'attachment_encrypted', /without a password/],
      ['bomb.xlsx', 'too_large', /once unzipped, bomb.xlsx is larger than 50 MiB/], ['liar.xlsx', 'attachment_corrupt', /cannot be unzipped/],
      ...Object.entries({
        'cut.xlsx': /not a whole zip/, 'old.xlsx': /old .xls format/, 'malformed.xlsx': /sheet1.xml is not valid/, 'entities.xlsx': /DOCTYPE/,
        'dangling.xlsx': /shared string/, 'cut.pdf': /cut.pdf is corrupt/, 'cut.png': /cut short/, 'cut.jpg': /cut short/, 'cut.gif': /cut short/,
        'cut.webp': /cut short/,
      }).map(([name, message]) => [name, 'attachment_corrupt', message]),
      ['empty.txt', 'attachment_corrupt', /is empty/, ''], ['page.png', 'attachment_corrupt', /not a PNG/, '<html>'],
      ['binary.csv', 'attachment_corrupt', /NUL bytes/, 'a\0b'], ['half.txt', 'attachment_corrupt', /line 2 is not valid UTF-16/, utf16('a\nb').subarray(0, -1)],
      ...['../token', project.path('outside'), '..', 'a\\b', 'a\r\nb', 'é'.repeat(128)].map((name) => [name, 'invalid_argument', /^the name/, 'text']),
    ];
    for (const [name, code, message, bytes] of cases) {
      const { status, body } = await upload(project, name, bytes);
      assert.deepEqual([status, body.code], [code === 'too_large' ? 413 : 400, code], name);
      assert.match(body.detail, message);
    }
    assert.deepEqual(uploadsOf(project), []);
  });

  await t.test('a late NUL makes a file binary, and corrupt only if it is named as text', async () => {
    const bytes = `${'%!PS\n'.repeat(20_000)}\0`;
    for (const name of ['figure.eps', 'crash.log']) assert.equal((await upload(project, name, bytes)).body.kind, 'other');
    for (const name of ['a.txt', 'a.md', 'a.csv', 'a.tsv']) assert.equal((await upload(project, name, bytes)).body.code, 'attachment_corrupt');
  });

  await t.test('a large body is judged by its head, and the token comes first', async () => {
    const answerToHead = async (route, size, token = project.daemon.token) => {
      const request = http.request(`${project.daemon.url}/api/v1${route}`, { method: 'POST', agent: false, headers: { authorization: `Bearer ${token}`, 'content-length': size } });
      request.flushHeaders();
      const problem = await json((await once(request, 'response'))[0]);
      request.destroy();
      return `${problem.status} ${problem.detail}`;
    };
    assert.match(await answerToHead('/attachments?name=a.bin', limit + 1), /^413 .*50 MiB/);
    assert.match(await answerToHead('/attachments?name=a.bin', limit, 'wrong'), /^401 /);
    assert.match(await answerToHead('/runs', (16 << 20) + 1), /^413 .*16 MiB/);
  });

  await t.test('50 MiB is taken, and a byte more is not, also in chunks', async () => {
    assert.equal((await upload(project, 'full.bin', Buffer.alloc(limit))).body.size, limit);
    assert.equal((await upload(project, 'over.bin', new Blob([Buffer.alloc(limit + 1)]).stream())).status, 413);
  });

  await t.test('a file outlives a restart and its upload, and is downloaded under its name, never as a page', async () => {
    const name = 'Übersicht "売上"; 100%+.html';
    const page = '<script>alert(1)</script>';
    const ids = [(await upload(project, name, page)).body.id, (await upload(project, 'picture.png')).body.id];
    exits(0, project.agentd(['stop']));
    project.connect();
    const { id } = (await start(ids)).body;
    for (const each of uploadsOf(project)) fs.utimesSync(project.path(`.codex-multi-agent/uploads/${each}`), 0, Date.now() / 1000 - 25 * 3600);
    const fresh = (await upload(project, 'new.txt', 'new')).body.id;
    assert.deepEqual(uploadsOf(project), [fresh]);

    const { items } = (await project.api('GET', `/runs/${id}/attachments`)).body;
    assert.deepEqual(items.map((item) => [item.name, item.kind]), [[name, 'text'], ['picture.png', 'image']]);
    const { headers, body } = await project.api('GET', `/runs/${id}/attachments/${encodeURIComponent(name)}`);
    assert.deepEqual([body, headers.get('content-type'), headers.get('x-content-type-options')], [page, 'text/plain', 'nosniff']);
    assert.equal(decodeURIComponent(headers.get('content-disposition').match(/^attachment; filename="[^"]*"; filename\*=UTF-8''(\S+)$/)[1]), name);
    assert.match(headers.get('content-security-policy'), /^sandbox/);
    assert.deepEqual(Buffer.from(await (await send(project, 'GET', `/runs/${id}/attachments/picture.png`)).arrayBuffer()), fs.readFileSync(sample('picture.png')));
    assert.equal((await project.api('GET', `/runs/${id}/attachments/..%2F..%2F..%2Ftoken`)).status, 404);
  });

  await t.test('a run is refused an id that is not an upload, and two files of one name', async () => {
    for (const id of ['..', '0'.repeat(24)]) assert.equal((await start([id])).body.code, 'unknown_attachment');
    const twins = [(await upload(project, 'a.txt', '1')).body.id, (await upload(project, 'a.txt', '2')).body.id];
    assert.match((await start(twins)).body.detail, /two attachments are named a.txt/);
  });

  await t.test('--attach names what is wrong, and starts no run', async () => {
    fs.truncateSync(sample('huge.csv', ''), limit + 1);
    const many = Array.from({ length: 21 }, (_, index) => path.basename(sample(`${index}.txt`, 'x')));
    for (const [names, message] of [[['huge.csv'], /larger than 50 MiB/], [['absent'], /there is no file/], [['.'], /not a plain file/], [['locked.pdf'], /encrypted/], [many, /at most 20/]]) {
      assert.match(exits(2, project.run({ task: 'Read', tasks: [worker('a')] }, ...attaching(names))).error.message, message);
    }
    assert.equal((await project.api('GET', '/runs')).body.items.length, 1);
  });
});

test('tables', async (t) => {
  const project = new Project(t);
  const clean = 'Name,Note,Price\nZoë,"a, b\n""c""","1,5"\n王芳,,"2,25"\n';
  const semicolons = 'Name;Note;Price\nZoë;"a, b\n""c""";1,5\n王芳;;2,25';
  const spellings = {
    'clean.csv': clean,
    'semicolons.CSV': semicolons,
    'windows.csv': `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
    'unicode text.txt': utf16(semicolons.replaceAll(';', '\t').replaceAll('\n', '\r\n')),
    'hint.csv': `sep=;\n${semicolons}`,
    'titled.csv': `Prices, by name\nExported:;today\n;;\n${semicolons.replace('王', '\n;;\n王')}\n;;\n`,
  };
  for (const [name, content] of Object.entries(spellings)) sample(name, content);
  sample('latin.csv', Buffer.from('Name;Town\nZoë;Köln\n', 'latin1'));
  sample('unclosed.csv', 'a,b\n1,2\n3,"4\n5,6\n');
  const workbooks = ['openpyxl.xlsx', 'openpyxl-1904.xlsx', 'iso-dates.xlsx', 'shared.xlsx', 'inline-1904.xlsx'];
  const peer = await agentWith(t, project, [...Object.keys(spellings), ...workbooks, 'latin.csv', 'unclosed.csv', 'sheets.xlsx']);
  const preview = (name, more) => peer.ok('preview_table', { name, ...more });

  await t.test('a CSV file reads the same however it was saved', async () => {
    for (const name of Object.keys(spellings)) {
      const { columns, rows, total_rows } = await preview(name);
      assert.deepEqual([columns, rows, total_rows], [['Name', 'Note', 'Price'], [['Zoë', 'a, b\n"c"', '1,5'], ['王芳', '', '2,25']], 2], name);
    }
    const { above_header, header_row, separator } = await preview('titled.csv');
    assert.deepEqual([above_header, header_row, separator], [['Prices, by name', 'Exported: | today'], 4, ';']);
    assert.equal((await preview('clean.csv', { header_row: 0 })).total_rows, 3);
    assert.deepEqual((await preview('latin.csv', { separator: 'tab', encoding: 'latin1' })).columns, ['Name;Town']);
  });

  await t.test('an encoding is never guessed, and an open quote is named', async () => {
    await assertRefused(peer, 'preview_table', { name: 'latin.csv' }, 'wrong_encoding', /line 2 is not valid UTF-8/);
    assert.deepEqual((await preview('latin.csv', { encoding: 'windows-1252' })).rows, [['Zoë', 'Köln']]);
    await assertRefused(peer, 'preview_table', { name: 'unclosed.csv' }, 'attachment_corrupt', /quote in row 3/);
  });

  await t.test('a workbook reads the same whatever wrote it', async () => {
    for (const name of workbooks) {
      const { columns, rows } = await preview(name);
      assert.deepEqual([columns, ...rows], [['Name', 'Joined', 'Share', 'Active'], ['Zoë', '2024-02-29', '0.3', 'TRUE'], ['王芳', '1999-12-31 23:59:30', '12', 'FALSE']], name);
    }
  });

  await t.test('sheets, formats and windows of rows', async () => {
    const { sheet, sheets, rows } = await preview('sheets.xlsx');
    assert.deepEqual([sheet, sheets], ['Öd & even', ['Lookup', 'Cover', 'Öd & even', 'Long']]);
    assert.deepEqual(rows, [['two runs', '18:00:00', '36:00:00', '45000', '3', 'a\x01_x0041_', '', 'end']]);
    const middle = await preview('sheets.xlsx', { sheet: 'long', offset: 100, limit: 2 });
    assert.deepEqual([middle.rows, middle.total_rows, middle.next_offset], [[['101', '202'], ['102', '204']], 3000, 102]);
    assert.equal((await preview('sheets.xlsx', { sheet: 4, offset: 2999 })).next_offset, null);
    await assertRefused(peer, 'preview_table', { name: 'sheets.xlsx', sheet: 'Other' }, 'unknown_sheet', /Lookup, Cover/);
  });
});

test('tables that can be read in two ways', async (t) => {
  const files = {
    'amounts.csv': 'Betrag\n1,5\n2,75\n3,1',
    'names.csv': 'Name\nSmith, John\nDoe, Jane',
    'stray.csv': 'Item,Size\n"5 pipe,1\nnut,2\nbolt,3\nhose,"8"\ncap,4\n',
    'paired.csv': 'Item,Size\n"5 pipe,1\nnut,2\nhose 8",3',
    'inches.csv': 'Item,Note\n5" pipe,small\nnut,"two\n""lines"""\n',
    'colons.csv': 'Name:,Phone:\nAda,1\nBo,2\n',
    'account.csv': 'Account,12345,EUR\nDate,Payee,Amount,Balance\n2024-01-02,Shop,5,95\n2024-01-03,Rent,50,45\n',
    'unnamed.csv': 'Date,Payee,Amount\n2024-01-02,Shop,5,x\n2024-01-03,Rent,50,y\n',
  };
  for (const [name, content] of Object.entries(files)) sample(name, content);
  const peer = await agentWith(t, new Project(t), Object.keys(files));
  const cases = [
    ['amounts.csv', {}, ['Betrag'], 3, /`separator: ","`/],
    ['names.csv', {}, ['Smith', 'John'], 1, /divided at ",".*`separator: "none"`/],
    ['names.csv', { separator: 'none' }, ['Name'], 2],
    ['stray.csv', {}, ['Item', 'Size'], 2, /quote in row 2.*`literal_quotes: true`/],
    ['stray.csv', { literal_quotes: true }, ['Item', 'Size'], 5],
    ['paired.csv', {}, ['Item', 'Size'], 1, /quote in row 2/],
    ['inches.csv', {}, ['Item', 'Note'], 2],
    ['colons.csv', {}, ['Name:', 'Phone:'], 2],
    ['account.csv', {}, ['Date', 'Payee', 'Amount', 'Balance'], 2, /`header_row: 1`/],
    ['unnamed.csv', {}, ['Date', 'Payee', 'Amount', ''], 2, /`header_row: 2`/],
  ];
  for (const [name, more, columns, total, note = /^$/] of cases) {
    const reply = await peer.ok('preview_table', { name, ...more });
    assert.deepEqual([reply.columns, reply.total_rows], [columns, total], name);
    assert.match(reply.note ?? '', note, name);
  }
});

test('a file whose name is not what it looks like is read by its number', async (t) => {
  const names = ['Köln.txt'.normalize('NFD'), '9.41\u202FAM.txt'];
  for (const name of names) sample(name, name);
  const peer = await agentWith(t, new Project(t), names);
  await assertRefused(peer, 'read_attachment', { name: '9.41 AM.txt' }, 'unknown_attachment', /2 "9.41\u202FAM.txt".*give the number/);
  for (const [index, name] of names.entries()) assert.equal((await peer.ok('read_attachment', { name: index + 1 })).text, name);
  await assertRefused(peer, 'read_attachment', { name: 3 }, 'unknown_attachment', /no attachment "3"/);
});

test('text, PDF and images', async (t) => {
  const project = new Project(t);
  const text = `${'première ligne\n'.repeat(2000)}${'語'.repeat(9000)}`;
  sample('メモ.txt', utf16(text.replaceAll('\n', '\r\n')));
  const pictures = { 'picture.png': 'image/png', 'picture.jpg': 'image/jpeg', 'picture.gif': 'image/gif', 'picture.webp': 'image/webp' };
  const peer = await agentWith(t, project, ['メモ.txt', 'report.pdf', ...Object.keys(pictures)]);

  await t.test('pages of text add up to the whole', async () => {
    const pages = [];
    for (let offset = 0; offset !== null; offset = pages.at(-1).next_offset) pages.push(await peer.ok('read_attachment', { name: 'メモ.txt', offset }));
    assert.equal(pages.map((page) => page.text).join(''), text);
    assert.deepEqual([pages.length, pages[1].first_line, pages[1].total_lines], [4, 1001, 2001]);
  });

  await t.test('a PDF is read by pages, and a long page in pieces', async () => {
    const extract = (more) => peer.ok('extract_pdf_text', { name: 'report.pdf', ...more });
    const range = await extract({ first_page: 2, last_page: 3 });
    assert.deepEqual([range.pages.map((each) => [each.page, each.text.trim()]), range.total_pages, range.next_page], [[[2, 'Page 2: café'], [3, 'Page 3: café']], 26, null]);
    let whole = '';
    let reply = { next_page: 1 };
    while (reply.next_page) {
      reply = await extract({ first_page: reply.next_page, offset: reply.next_offset });
      assert.ok(JSON.stringify(reply).length < 18_000);
      whole += reply.pages.map((each) => each.text).join('');
    }
    assert.deepEqual([whole.match(/Page \d+/g).length, whole.match(/line \d+/g).length], [24, 150]);
    assert.match(reply.note, /scan/);
    await assertRefused(peer, 'extract_pdf_text', { name: 'report.pdf', first_page: 27 }, 'invalid_argument', /pages 1 to 26/);
  });

  await t.test('an image has its size, and a photo its EXIF data', async () => {
    for (const [name, wanted] of Object.entries(pictures)) {
      const { type, width, height, exif } = await peer.ok('image_metadata', { name });
      assert.deepEqual([type, width, height, exif], [wanted, 64, 48, name.endsWith('jpg') ? { make: 'Acme', orientation: 'Right-top' } : undefined]);
    }
  });

  await t.test("the tools are listed only with attachments, and read only the own run's", async () => {
    const listed = async (who) => (await who.result('tools/list')).tools.map(({ name }) => name).filter((name) => toolNames.includes(name));
    const other = await agentWith(t, project, []);
    assert.deepEqual([await listed(peer), await listed(other), await listed(new StdioPeer(t, project))], [toolNames, [], []]);
    assert.equal((await peer.ok('list_attachments')).attachments[1].kind, 'pdf');
    await assertRefused(peer, 'read_attachment', { name: 'report.pdf' }, 'wrong_kind', /use extract_pdf_text/);
    await assertRefused(peer, 'read_attachment', { name: '../../../token' }, 'unknown_attachment', /メモ.txt/);
    await assertRefused(other, 'read_attachment', { name: 'メモ.txt' }, 'unknown_attachment', /has none/);
    await assertRefused(other, 'read_attachment', { name: 'メモ.txt', run_id: 'r1' }, 'forbidden', /r2/);
  });
});

test('in the sandbox the files can be read but not changed, and the rest of the state stays hidden', (t) => {
  const project = new Project(t);
  sample('données.csv', 'a,b\n');
  const file = '"$AGENTD_ATTACHMENTS/données.csv"';
  const refused = [`chmod u+w ${file}`, `echo x >> ${file}`, `rm -f ${file}`, 'touch "$AGENTD_ATTACHMENTS/new"', 'cat "$AGENTD_ATTACHMENTS/../../../token"', 'ls "$AGENTD_ATTACHMENTS/../git"'];
  const command = `mkdir a; cat ${file} > a/copy; ${refused.map((line) => `! (${line})`).join(' && ')}`;
  const run = exits(0, project.run({ task: 'Copy', max_attempts: 1, verify: [`cmp a/copy ${file}`], tasks: [worker('a', command)] }, ...attaching(['données.csv'])));
  assert.equal(project.git('show', `${run.branch}:a/copy`), 'a,b');
});

test('agents get the tools and the files', async (t) => {
  sample('towns.csv', 'Town;People\nKöln;1000000\n');
  const runWith = async (project, definition) => exits(0, await project.start(['run', project.runFile(definition), ...attaching(['towns.csv', 'picture.png'])]).done);
  const folderIn = (project) => project.path('.codex-multi-agent/runs/r1/attachments');

  await t.test('the built-in agent', async (own) => {
    const script = replies(calling('preview_table', { name: 'towns.csv' }), calling('exec', { command: 'cat $AGENTD_ATTACHMENTS/towns.csv' }), done);
    const { project, provider } = await chatProject(own, { script });
    await runWith(project, { task: 'Look', agent: 'builtin', tasks: [{ id: 'look', role: 'Explorer', objective: 'Look' }] });
    const [table, file] = provider.requests.at(-1).messages.filter(({ role }) => role === 'tool');
    assert.match(table.text, /\["Köln","1000000"\]/);
    assert.match(file.text, /Köln;1000000/);
  });

  await t.test('the Planner of a request, whose prompt names them', async (own) => {
    const { project, provider } = await chatProject(own, { script: replies(calling('read_attachment', { name: 'towns.csv' }), { text: 'A million.' }) });
    exits(0, await project.start(['ask', 'How many live in Köln?', '--agent', 'builtin', ...attaching(['towns.csv'])]).done);
    const { messages } = provider.requests.at(-1);
    assert.match(messages[0].text, /"towns.csv": csv, 26 bytes; read it with `preview_table`/);
    assert.ok(messages[0].text.includes(folderIn(project)));
    assert.match(messages.at(-1).text, /Köln;1000000/);
  });

  for (const agent of ['claude', 'codex', 'opencode']) {
    await t.test(agent, async (own) => {
      const steps = [{ mcp: 'preview_table', args: { name: 'towns.csv' } }, () => ({ shell: `cat ${folderIn(project)}/towns.csv` }), { write: `${agent}/note`, content: 'Read\n' }];
      const looks = agent === 'claude' ? [() => ({ tool: 'Read', args: { file_path: `${folderIn(project)}/picture.png` } })] : [];
      const { project, model } = await projectWithAgents(own, [...steps, ...looks, done]);
      await runWith(project, oneWorkerEach([agent]));
      const { results, body } = model.turns.at(-1);
      assert.match(results[0], /"Köln\\?",\\?"1000000/);
      assert.match(results[1], /Köln;1000000/);
      assert.equal(JSON.stringify(body).includes('"media_type":"image/png"'), agent === 'claude');
    });
  }
});
