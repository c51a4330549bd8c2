// Both official TypeScript clients use every tool, resource and prompt, over stdio and HTTP.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { contentOf, handshakeVersions, statelessVersion } from './support/mcp-wire.mjs';
import { binary, Project } from './support/project.mjs';

const info = { name: 'test', version: '1' };

const libraries = {
  '@modelcontextprotocol/sdk': {
    version: handshakeVersions[0],
    modules: ['client/index.js', 'client/stdio.js', 'client/streamableHttp.js'].map((name) => `@modelcontextprotocol/sdk/${name}`),
  },
  '@modelcontextprotocol/client': {
    version: statelessVersion,
    modules: ['@modelcontextprotocol/client', '@modelcontextprotocol/client/stdio'],
    options: { versionNegotiation: { mode: 'auto' } },
    skip: parseInt(process.versions.node) < 20 && 'it needs Node 20',
  },
};

const transports = {
  stdio: (sdk, project) => new sdk.StdioClientTransport({ command: binary, args: ['mcp'], cwd: project.root, env: project.env }),
  HTTP(sdk, project) {
    const { url, token } = project.connect();
    const headers = { authorization: `Bearer ${token}`, connection: 'close' };
    return new sdk.StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } });
  },
};

/** A run from its first card to delivery, with a detour through each kind of request. */
async function deliverOneRun(project, call) {
  const { run_id } = await call('create_task', { task: { id: 'note', objective: 'Write a note', allowed_paths: ['notes/**'] } });
  await call('create_task', { task: { id: 'review', role: 'Reviewer', objective: 'Read it', dependencies: ['note'] } });
  assert.deepEqual((await call('list_tasks', { ready: true })).tasks.map(({ task_id }) => task_id), ['note']);
  assert.match((await call('get_task', { task_id: 'note' })).task_card, /Write a note/);
  assert.deepEqual((await call('plan_worktrees')).plans.map(({ task_id }) => task_id), ['note']);
  const { lease, folder } = await call('claim_task', { task_id: 'note' });
  assert.equal(folder, project.root);

  const mayWrite = async (path) => (await call('check_path_allowed', { task_id: 'note', path, operation: 'write' })).allowed;
  const skill = await call('request_skill_use', { task_id: 'note', requested_skill: 'spelling', reason: 'To proofread' });
  const scope = await call('request_scope', { task_id: 'note', paths: ['README.md'], reason: 'To link the note' });
  assert.deepEqual((await call('list_approvals')).approvals.map(({ status }) => status), ['pending', 'pending']);
  assert.equal((await call('approve_skill_use', { request_id: skill.request_id, approved: true })).approved, true);
  assert.equal(await mayWrite('README.md'), false);
  await call('approve_scope', { request_id: scope.request_id, approved: true });
  assert.equal(await mayWrite('README.md'), true);

  project.write({ 'notes/one.md': 'one\n', 'README.md': 'See notes/one.md\n' });
  assert.deepEqual((await call('record_touched_paths', { task_id: 'note', files_changed: ['README.md'] })).files_changed, ['README.md']);
  const result = { task_id: 'note', status: 'completed', summary: 'Wrote it', files_changed: ['notes/one.md'] };
  assert.equal((await call('record_result', { lease, result })).accepted, true);

  assert.equal((await call('update_task_status', { task_id: 'review', status: 'running' })).status.tasks.review.status, 'running');
  const { finding_id } = await call('record_finding', { finding: { task_id: 'review', severity: 'P3', title: 'Terse', file: 'notes/one.md' } });
  assert.deepEqual((await call('summarize_review')).by_severity, { P3: 1 });
  assert.equal((await call('resolve_finding', { finding_id, reason: 'It is meant to be' })).finding.status, 'resolved');
  const review = { task_id: 'review', status: 'completed', summary: 'Fine', files_read: ['notes/one.md', 'README.md'] };
  assert.equal((await call('record_result', { result: review })).accepted, true);

  assert.deepEqual((await call('schedule')).schedules, []);
  assert.equal((await call('run_checks')).gate.basis, 'observed');
  assert.equal((await call('audit_scope')).summary.global_changed_files, 2);
  assert.equal((await call('wait_for_events', { after: 0 })).events[0].run, run_id);
  assert.equal((await call('generate_final_report')).delivered, true);
}

async function readResources(client) {
  const read = {};
  for (const { uri } of (await client.listResources()).resources) {
    const { contents: [content] } = await client.readResource({ uri });
    assert.deepEqual([content.uri, content.mimeType], [uri, 'application/json']);
    read[uri.replace('multi-agent://', '')] = JSON.parse(content.text);
  }
  assert.deepEqual(Object.keys(read).sort(), ['approvals', 'findings', 'state', 'tasks']);
  assert.equal(read.state.gates.final_delivery.status, 'passed');
  assert.deepEqual(read.tasks.entries, ['note.md', 'review.md']);
  assert.deepEqual(read.findings.findings.map(({ title }) => title), ['Terse']);
  assert.equal(read.approvals.entries.length, 2);
}

async function getPrompts(client) {
  const expected = {
    create_worker_task_card: [{ objective: 'Add {{allowed_paths}} $1', allowed_paths: 'api/**' }, /create_task[^]*Add \{\{allowed_paths\}\} \$1[^]*api\/\*\*/],
    create_review_agents_with_ssrd: [{ focus: 'injection' }, /ssrd[^]*injection/],
    summarize_multi_agent_results: [{}, /summarize_review/],
    audit_before_final_delivery: [{}, /audit_scope/],
  };
  assert.deepEqual((await client.listPrompts()).prompts.map(({ name }) => name), Object.keys(expected));
  for (const [name, [args, text]] of Object.entries(expected)) {
    const { messages } = await client.getPrompt({ name, arguments: args });
    assert.deepEqual(messages.map(({ role }) => role), ['user']);
    assert.match(messages[0].content.text, text);
  }
}

for (const [library, { version, modules, options, skip }] of Object.entries(libraries)) {
  for (const [name, makeTransport] of Object.entries(transports)) {
    test(`${library} uses everything over ${name}, in ${version}`, { skip }, async (t) => {
      const sdk = Object.assign({}, ...(await Promise.all(modules.map((module) => import(module)))));
      const project = new Project(t, { files: { 'README.md': 'scratch\n', 'agentd.yaml': 'verify: [test -s notes/one.md]\n' } });
      const client = new sdk.Client(info, options);
      const errors = [];
      client.onerror = (error) => errors.push(error);
      const transport = makeTransport(sdk, project);
      let negotiated;
      const setVersion = transport.setProtocolVersion?.bind(transport);
      transport.setProtocolVersion = (chosen) => {
        negotiated = chosen;
        setVersion?.(chosen);
      };
      await client.connect(transport);
      t.after(() => client.close());
      assert.equal(negotiated, version);
      assert.equal(client.getServerVersion().name, 'agentd');

      const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
      const call = async (tool, args = {}) => {
        const result = await client.callTool({ name: tool, arguments: args });
        assert.equal(result.isError, false, `${tool}: ${result.content[0].text}`);
        uncalled.delete(tool);
        return contentOf(result);
      };
      await deliverOneRun(project, call);
      await readResources(client);
      await getPrompts(client);
      const { run_id } = await call('start_run', { task: 'Think again', tasks: [{ id: 'think', role: 'Explorer' }] });
      assert.deepEqual(await call('cancel_run'), { ok: true, run_id, status: 'cancelled' });
      assert.equal((await call('list_framework_tools')).count, 6);
      assert.equal((await call('check_readiness', { client: 'codex' })).all_ready, false);
      assert.deepEqual([...uncalled], []);
      assert.deepEqual(errors, []);
    });
  }
}
