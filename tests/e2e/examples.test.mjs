// What people and agents are told to copy must work: the examples, the document templates and the skills.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { binary, Project, sourceRoot } from './support/project.mjs';

const read = (...parts) => fs.readFileSync(path.join(sourceRoot, ...parts), 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** The files below a folder of the source tree, by their paths within it. */
function filesIn(folder) {
  const names = fs.readdirSync(path.join(sourceRoot, folder), { recursive: true });
  const files = names.filter((name) => fs.statSync(path.join(sourceRoot, folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, read(folder, name)]));
}

function runExample(t, name, exitCode) {
  const project = new Project(t, { files: filesIn(`examples/${name}`) });
  const run = project.agentd(['run', 'run.yaml', '--json']);
  assert.equal(run.status, exitCode, run.stderr);
  return { project, run: run.json, findings: project.agentd(['report', '--json']).json.findings };
}

async function connect(t, project) {
  const client = new Client({ name: 'examples', version: '1' });
  await client.connect(new StdioClientTransport({ command: binary, args: ['mcp'], cwd: project.root, env: project.env }));
  t.after(() => client.close());
  return client;
}

test('the feature example lands the work of two Workers', (t) => {
  const { project, findings } = runExample(t, 'feature', 0);
  assert.deepEqual(findings, []);
  assert.equal(project.agentd(['land']).status, 0);
  assert.equal(project.git('diff', '--name-only', 'refs/agentd/r1/base'), 'README.md\ntest.sh\nwords.sh');
});

test('the bug-fix example sends the first fix back', (t) => {
  const { project, run, findings } = runExample(t, 'bug-fix', 0);
  assert.deepEqual(run.tasks.map((task) => task.attempts), [1, 2, 2]);
  assert.deepEqual(findings.map((finding) => [finding.severity, finding.status]), [['P1', 'resolved']]);
  assert.equal(project.agentd(['land']).status, 0);
  assert.match(project.read('leap.sh'), /% 400/);
});

test('the review example fails on its P0, and passes once the plan is mended', (t) => {
  const { project, run, findings } = runExample(t, 'review', 1);
  assert.equal(run.tip, run.base);
  assert.equal(run.gates.review_complete.status, 'failed');
  assert.deepEqual(findings.map((finding) => `${finding.severity} ${finding.file}`).sort(), ['P0 PLAN.md', 'P2 backup.sh']);
  project.write({ 'PLAN.md': '1. Copy the folder and check it.\n2. Delete the old one.\n' });
  assert.equal(project.agentd(['run', 'run.yaml', '--base', 'working-tree']).status, 0);
});

test('the one-line change gives every card of every example to a real agent', (t) => {
  const [before, after] = captures(read('examples/README.md'), /^[-+]( .*)$/gm);
  const project = new Project(t);
  for (const name of ['feature', 'bug-fix', 'review', 'shop']) {
    for (const agent of ['codex', 'claude']) {
      const plan = project.run(read('examples', name, 'run.yaml').replace(before, after.replace('codex', agent)), '--dry-run');
      assert.equal(plan.status, 0, plan.stderr);
      assert.deepEqual([...new Set(plan.json.tasks.map((card) => card.agent + card.command))], [agent]);
    }
  }
});

test('the card and result templates make a run whose report follows the delivery template', async (t) => {
  const project = new Project(t, { files: { 'tests/run.sh': 'test -f src/export/csv.sh\n' } });
  const post = async (route, body) => {
    const reply = await project.api('POST', route, body);
    assert.ok(reply.status < 300, JSON.stringify(reply.body));
    return reply.body;
  };
  await post('/runs', { task: 'Export', workspace: 'checkout', agent: 'none', tasks: [] });
  await post('/runs/r1/tasks', read('templates/documents/card.yaml'));
  project.write({ 'src/export/csv.sh': 'cat\n' });
  const result = JSON.parse(read('templates/documents/result.json'));
  assert.equal((await post('/runs/r1/tasks/export/result', { result })).accepted, true);
  assert.equal(project.agentd(['finish']).status, 0);

  const template = read('templates/documents/final-delivery.md');
  const report = project.agentd(['report']).stdout;
  assert.deepEqual(captures(report, /^## (.*)/gm), captures(template, /^## (.*)\n\n(?!- Only if)/gm));
  for (const text of [result.summary, result.findings[0].title, result.risks[0]]) assert.ok(report.includes(text), text);
});

for (const skill of fs.readdirSync(path.join(sourceRoot, 'skills'))) {
  test(`the skill ${skill} is in the Agent Skills format`, () => {
    const files = filesIn(`skills/${skill}`);
    const [, frontMatter, body] = files['SKILL.md'].match(/^---\n(.*?)\n---\n(.*)$/s);
    // Plain one-line values, which every client's reader takes.
    const fields = Object.fromEntries(frontMatter.split('\n').map((line) => {
      assert.match(line, /^(name|description|license|compatibility): \w((?!: | #).)*$/);
      return line.split(': ');
    }));
    assert.equal(fields.name, skill);
    assert.match(skill, /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/);
    assert.ok(fields.description.length <= 1024 && (fields.compatibility ?? '').length <= 500);
    assert.ok(body.split('\n').length < 500);
    const references = Object.keys(files).filter((name) => name.startsWith('references/'));
    assert.deepEqual([...new Set(captures(body, /\]\((.*?)\)/g))].sort(), references.sort());
    assert.ok(files['agents/openai.yaml'].includes(`$${skill} `));
  });
}

test('every tool, field, code, verb and option that the skills name exists', async (t) => {
  const project = new Project(t);
  const { tools } = await (await connect(t, project)).listTools();
  // Result fields and error codes have no schema, so they are looked for in the code.
  const code = Object.values(filesIn('src')).join('\n');
  const known = new Set(captures(JSON.stringify(tools) + code, /"(\w+)[":]/g));
  const unknownIn = (text) => [
    ...captures(text, /[`"]([a-z]+(?:_[a-z]+)+)[`"]/g).filter((name) => !known.has(name)),
    ...captures(text, /\b[Cc]alls? (?:the )?`(\w+)`/g).filter((name) => !tools.some((tool) => tool.name === name)),
    ...captures(text, /`agentd ([^`]+)`/g).filter((command) => {
      const [verb, ...words] = command.split(' ');
      const help = project.agentd([verb, '--help']).stdout;
      return ![`agentd ${verb} `, ...words.filter((word) => word.startsWith('--'))].every((word) => help.includes(word));
    }),
  ];
  assert.deepEqual(unknownIn(Object.values(filesIn('skills')).join('\n')), []);
  assert.deepEqual(unknownIn('`file_changed`, call `task_id`, `agentd merge`, `agentd land --now`'),
    ['file_changed', 'task_id', 'merge', 'land --now']);
});

test("the calls in the skill's workflow take a run to its delivery", async (t) => {
  const project = new Project(t, { files: { 'tests/run.sh': 'test -f src/export/csv.sh\n', 'src/cli.sh': '' } });
  const client = await connect(t, project);
  const blocks = captures(read('skills/multi-agent-coding/references/workflow.md'), /^```calls\n(.*?)\n```/gms);
  let lease;
  let reply;
  for (const line of blocks.join('\n').split('\n')) {
    const [, name, json] = line.match(/^(\w+) (.*)$/);
    const input = JSON.parse(json.replace('LEASE', lease));
    for (const file of input.result?.files_changed ?? []) project.write({ [file]: `# ${input.result.summary}\n` });
    reply = (await client.callTool({ name, arguments: input })).structuredContent;
    assert.ok(reply.ok !== false && reply.accepted !== false && !reply.warnings?.length, `${line}\n${JSON.stringify(reply)}`);
    lease = reply.lease ?? lease;
  }
  assert.equal(reply.delivered, true, reply.summary_text);
  assert.deepEqual(reply.report.findings.map((finding) => finding.status), ['resolved']);
});
