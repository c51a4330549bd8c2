// The manual is true: its commands give what it says, its links lead somewhere, and its reference leaves nothing out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startModel } from './support/mock-model.mjs';
import { allPages, brokenLinks, linksIn, readPage, runPage, untrueStatements } from './support/pages.mjs';
import { Project, sourceRoot } from './support/project.mjs';
import { byTask, done, report, useRealAgents } from './support/real-agents.mjs';

const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

async function followPage(project, name, folder) {
  const page = readPage(name);
  const outputs = await runPage(project, page, folder);
  assert.deepEqual(untrueStatements(page, outputs), [], outputs.join('\n'));
  return { page, outputs };
}

const thermo = 'import sys\ncelsius = float(sys.argv[-1])\nprint(round(celsius * 9 / 5 + 32, 2))\n';
const kelvin = { id: 'kelvin', objective: 'Add --kelvin', allowed_paths: ['thermo.py'] };
const tutorialScript = byTask({
  code: [{ write: 'thermo.py', content: thermo }, report('Wrote thermo.py'), done],
  manual: [{ write: 'README.md', content: '`python3 thermo.py 100` prints 212.0.\n' }, report('Wrote the README'), done],
  review: [{ shell: 'cat README.md thermo.py' }, report('They agree'), done],
  planner: [{ mcp: 'propose_plan', args: { reason: 'It is one file', tasks: [kelvin] } }, done],
  kelvin: [{ shell: `sed -i 's/round(/round(celsius + 273.15 if "--kelvin" in sys.argv else /' thermo.py` }, report('Added the flag'), done],
});

for (const [agent, dialect] of [['codex', 'responses'], ['claude', 'messages']]) {
  test(`the tutorial works as written with the real ${agent}`, async (t) => {
    const project = new Project(t);
    const model = await startModel(t, tutorialScript);
    useRealAgents(project, model, { default_agent: agent });
    const { page, outputs } = await followPage(project, 'docs/tutorial.md');
    assert.deepEqual([...new Set(model.turns.map((turn) => turn.dialect))], [dialect]);

    assert.deepEqual(untrueStatements(page.replace('\n98.6\n', '\n98\n'), outputs), ['not printed: 98']);
    assert.deepEqual(untrueStatements(page.replace('# exits with 1', ''), outputs), ['exits with 1 1, not 1']);
  });
}

test('the curl page works as written', async (t) => {
  await followPage(new Project(t), 'docs/curl.md');
});

test('a wrong route on the curl page is noticed, and so is a command that fails', async (t) => {
  const page = readPage('docs/curl.md').split('## Start a run')[0].replace('/openapi.json', '/openapi.yaml').replace('url=$(', 'agentd uri\n$&');
  assert.deepEqual(untrueStatements(page, await runPage(new Project(t), page)), ['exits with 2, not 0', 'not printed: 3.1...']);
});

test("the shop example's walk-through works as written", async (t) => {
  await followPage(new Project(t), 'examples/shop/README.md', sourceRoot);
});

test('every relative link and anchor resolves', () => {
  const pages = allPages();
  assert.deepEqual(brokenLinks(pages), []);
  const planted = '# Here\n[a](gone.md), [b](rest.md#gone), [c](#there), [d](#here), [e](rest.md#errors)\n```sh\n# there\n```\n';
  assert.deepEqual(brokenLinks({ 'docs/cli.md': planted }), ['gone.md', 'rest.md#gone', '#there'].map((link) => `docs/cli.md: ${link}`));
});

test('the index leads to every page', () => {
  const { 'docs/README.md': index, ...pages } = allPages();
  const leftOutOf = (text) => {
    const listed = linksIn('docs/README.md', text).map(({ file }) => file);
    return Object.keys(pages).filter((name) => name.startsWith('docs/') && !listed.includes(name));
  };
  assert.deepEqual(leftOutOf(index), []);
  assert.deepEqual(leftOutOf(index.replaceAll('(studios.md)', '')), ['docs/studios.md']);
});

test('every verb has a row in docs/cli.md', (t) => {
  const verbs = captures(new Project(t).agentd(['--help']).stdout, /^ {2}([a-z][a-z-]*) /gm);
  const leftOutOf = (text) => {
    const listed = captures(text, /^\| (.*?) \| /gm).flatMap((cell) => captures(cell, /(?:^|, )`([a-z-]+)/g));
    return verbs.filter((verb) => !listed.includes(verb));
  };
  const page = readPage('docs/cli.md');
  assert.deepEqual(leftOutOf(page), []);
  assert.deepEqual(leftOutOf(page.replace(/^\| `(retry|diff-runs) .*\n/gm, '')).sort(), ['diff-runs', 'retry']);
});

test('the help groups the verbs as docs/cli.md does', (t) => {
  const groups = [...new Project(t).agentd(['--help']).stdout.matchAll(/^(.+):\n((?: {2}[a-z].*\n)+)/gm)];
  const inHelp = groups.flatMap(([, heading, lines]) => captures(lines, /^ {2}([a-z-]+) /gm).map((verb) => [verb, heading]));
  const onPage = new Map();
  for (const section of readPage('docs/cli.md').split(/^## /m)) {
    const verbs = section.includes('| Verb |') ? captures(section, /^\| (.*?) \| /gm).flatMap((cell) => captures(cell, /(?:^|, )`([a-z-]+)/g)) : [];
    for (const verb of verbs) if (!onPage.has(verb)) onPage.set(verb, section.split('\n')[0]);
  }
  assert.deepEqual(inHelp, [...onPage]);
});

test('every command that the manual names is a verb', (t) => {
  const verbs = captures(new Project(t).agentd(['--help']).stdout, /^ {2}([a-z][a-z-]*) /gm);
  const unknownIn = (text) => captures(text, /`agentd ([a-z][a-z-]*)/g).filter((verb) => !verbs.includes(verb));
  assert.deepEqual(unknownIn(Object.values(allPages()).join('\n')), []);
  assert.deepEqual(unknownIn('`agentd schedules list`, `agentd schedule list`'), ['schedule']);
});

test('every client that can be installed has a page', (t) => {
  const clients = new Project(t).agentd(['install', '--help']).stdout.match(/One of (.*)/)[1].split(', ');
  const pages = Object.entries(allPages()).filter(([name, text]) => name.startsWith('docs/clients/') && text.includes('## What is tested'));
  assert.deepEqual(pages.flatMap(([, text]) => captures(text, /^agentd install (\w+)$/gm)).sort(), clients.sort());
});

test('every key that the settings are read by is in docs/configuration.md', () => {
  const readers = ['project_config', 'user_config', 'builtin_settings', 'model_settings', 'web_settings'];
  const keys = new Set(readers.flatMap((name) => captures(readPage(`src/config/${name}.cpp`), /\["(\w+)"\]/g)));
  const leftOutOf = (text) => {
    const listed = captures(text, /`([\w.]+)`/g).flatMap((key) => key.split('.'));
    return [...keys].filter((key) => !listed.includes(key));
  };
  const page = readPage('docs/configuration.md');
  assert.deepEqual(leftOutOf(page), []);
  assert.deepEqual(leftOutOf(page.replaceAll('`pool_size`', '')), ['pool_size']);
});

test("the configuration page's examples are valid settings", (t) => {
  const [settings, config] = captures(readPage('docs/configuration.md'), /^```yaml\n(.*?)^```/gms);
  const project = new Project(t, { files: { 'agentd.yaml': settings } });
  const file = `${project.home}/.config/agentd/config.yaml`;
  const verdicts = () => project.agentd(['doctor', '--json']).json.checks.filter(({ name }) => name.endsWith(' config')).map(({ status }) => status);
  project.write({ [file]: config });
  assert.deepEqual(verdicts(), ['ok', 'ok']);
  project.write({ 'agentd.yaml': config, [file]: settings });
  assert.deepEqual(verdicts(), ['broken', 'broken']);
});
