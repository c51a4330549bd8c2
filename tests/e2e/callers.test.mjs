// Every operation against every kind of caller. Who may call what is stated here, apart from the table in src/api.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Agent } from './support/coordination.mjs';
import { Project, sourceRoot } from './support/project.mjs';
import { planOf, searchTask, startResearchServices } from './support/research.mjs';
import { exits } from './support/runs.mjs';
import { card, codex, reaches, supervise, working } from './support/supervision.mjs';

const cardRoles = ['Explorer', 'Worker', 'Reviewer', 'Verifier'];
const roles = [...cardRoles, 'Router', 'Planner', 'Leader', 'Researcher'];

/** The owner's token is the owner on a route and a main agent at /mcp, so both go by this name. */
const owner = 'owner';

const each = (names, callers) => Object.fromEntries(names.trim().split(/\s+/).map((name) => [name, callers]));

/** Every other route is the owner's alone. */
const routeCallers = { 'POST /hook': roles };

const toolCallers = {
  ...each(`
    approve_scope approve_skill_use audit_scope cancel_run check_readiness claim_task create_task generate_final_report
    list_approvals list_framework_tools list_tasks plan_worktrees run_checks schedule start_run summarize_review
    update_task_status wait_for_events`, [owner]),
  ...each('check_path_allowed get_task record_finding request_skill_use', [owner, ...roles]),
  ...each('extract_pdf_text image_metadata list_attachments preview_table read_attachment', roles),
  ...each('record_touched_paths request_scope', [owner, 'Worker']),
  ...each('ask_user propose_plan', ['Router', 'Planner']),
  ...each('deliver_answer submit_review', ['Leader']),
  ...each('assess_evidence search_sources', ['Researcher']),
  choose_studio: ['Router'],
  record_result: [owner, ...cardRoles],
  resolve_finding: [owner, 'Reviewer'],
};

const resourceCallers = each('multi-agent://approvals multi-agent://findings multi-agent://state multi-agent://tasks', [owner]);

/** Arguments are checked after the caller and before any work, so this shows who got in, and changes nothing. */
const unknownArgument = 'no_such_argument';

function enumNames(header, type) {
  const source = fs.readFileSync(path.join(sourceRoot, 'include/agentd', header), 'utf8');
  return source.match(new RegExp(`enum class ${type} \\{([^}]*)`))[1].match(/\w+/g);
}

async function send(project, token, method, route, body) {
  const response = await fetch(project.daemon.url + route, {
    method, body: body && JSON.stringify(body), headers: token && { authorization: `Bearer ${token}` },
  });
  return { status: response.status, text: await response.text() };
}

// The query has the tools for attachments listed too.
const rpc = (project, token, method, params) => send(project, token, 'POST', '/mcp?attachments', { jsonrpc: '2.0', id: 1, method, params });

/** A daemon with an agent of each role at work. Gives their `tokens`, and the `strangers` that it should not know. */
async function everybody(t) {
  const services = await startResearchServices(t);
  const { project, signals } = supervise(t, (signals) => {
    const own = '$AGENTD_RUN-$AGENTD_TASK';
    const script = `echo $AGENTD_TASK_TOKEN > ${signals.path(own)}; ${signals.awaiting(`end-${own}`)}; case $AGENTD_TASK_TOKEN in Worker*) ${working};; esac; ${codex.ends()}`;
    return { agents: { waiting: { script } }, default_agent: 'waiting', web: services.web };
  });
  Object.assign(project.env, services.env);
  const start = async (route, body) => {
    const reply = await project.api('POST', route, body);
    assert.equal(reply.status, 201, JSON.stringify(reply.body));
    return reply.body.id;
  };
  const tokenOf = (run, task) => signals.received(`${run}-${task}`);
  async function plan(run, proposal) {
    const { text } = await rpc(project, await tokenOf(run, 'planner'), 'tools/call', { name: 'propose_plan', arguments: proposal });
    assert.match(text, /"isError":false/);
    signals.send(`end-${run}-planner`);
    return run;
  }

  const beforeRestart = await tokenOf(await start('/runs', { task: 'Stopped', tasks: [card('early', 'waiting')] }), 'early');
  exits(0, project.agentd(['stop']));
  project.connect();
  const listed = await start('/runs', { task: 'Roles', tasks: cardRoles.map((role) => card(role, 'waiting', { role })) });
  const cancelled = await start('/runs', { task: 'Cancelled', tasks: [card('api', 'waiting')] });
  const planning = await start('/ask', { text: 'Plan something' });
  const led = await plan(await start('/ask', { text: 'Write', yes: true }), {
    reason: 'It is text', workspace: 'folder', studio: 'general', tasks: [{ id: 'tea', objective: 'Write', member: 'writer', allowed_paths: ['tea/**'] }],
  });
  signals.send(`end-${led}-tea`);
  const research = await plan(await start('/research', { text: 'What does tea cost?', yes: true }), planOf(searchTask('tea', 'tavily')));
  const tokens = { [owner]: project.daemon.token, Planner: await tokenOf(planning, 'planner'), Leader: await tokenOf(led, 'tea.review'), Researcher: await tokenOf(research, 'tea') };
  for (const role of cardRoles) tokens[role] = await tokenOf(listed, role);
  tokens.Router = await tokenOf(await start('/ask', { text: 'Route something' }), 'router');
  for (const role of roles) assert.ok(tokens[role].startsWith(`${role}.`), role);

  const ofCancelled = await tokenOf(cancelled, 'api');
  await project.api('POST', `/runs/${cancelled}/cancel`);
  await reaches(project, 'api', 'cancelled', cancelled);
  const strangers = {
    'no token': undefined,
    'a completed attempt': await tokenOf(led, 'tea'),
    'a cancelled attempt': ofCancelled,
    'an attempt of the daemon before': beforeRestart,
    "a Worker's token with another role": tokens.Worker.replace('Worker', 'Reviewer'),
    "another repository's owner": new Project(t).connect().token,
  };
  return { project, tokens, strangers };
}

test('each operation refuses every caller that is not meant to call it', async (t) => {
  const { project, tokens, strangers } = await everybody(t);

  /** `attempt(token)` gives a status and a text, of which `verdict` says "admitted" or "refused" if it can. */
  async function assertCallers(name, expected, attempt, verdict) {
    for (const [who, token] of Object.entries(strangers)) assert.equal((await attempt(token)).status, 401, `${name} by ${who}`);
    for (const [who, token] of Object.entries(tokens)) {
      const reply = await attempt(token);
      assert.equal(verdict(reply), expected.includes(who) ? 'admitted' : 'refused', `${name} by ${who}: ${reply.text}`);
    }
  }
  const byText = (admitted) => ({ text }) => (text.includes('may not call') ? 'refused' : admitted.test(text) && 'admitted');
  const pastTheCheck = byText(new RegExp(`unknown key.*${unknownArgument}`));

  /** What any caller is shown, which must be what that caller may call. */
  async function assertListed(kind, key, callers) {
    for (const [who, token] of Object.entries(tokens)) {
      const shown = JSON.parse((await rpc(project, token, `${kind}/list`)).text).result[kind].map((item) => item[key]);
      assert.deepEqual(shown.sort(), Object.keys(callers).filter((name) => callers[name].includes(who)).sort(), who);
    }
  }

  await t.test('these are all the principals and roles', () => {
    assert.deepEqual(enumNames('api/operation.hpp', 'Principal'), ['owner', 'main_agent', 'launched_agent']);
    assert.deepEqual(enumNames('core/card.hpp', 'Role'), roles.map((role) => role.toLowerCase()));
  });

  await t.test('routes', async () => {
    const { paths } = (await project.api('GET', '/openapi.json')).body;
    const routes = Object.entries(paths).flatMap(([route, methods]) => Object.entries(methods).map(([method, { operationId }]) => [method.toUpperCase(), route, operationId]));
    t.diagnostic(`${routes.length} routes`);
    assert.ok(routes.length > 100);
    for (const [method, route, name] of routes) {
      const target = `/api/v1${route.replace('{run}', 'r2').replace(/{\w+}/g, 'Worker')}?${unknownArgument}=1`;
      await assertCallers(`${method} ${route}`, routeCallers[`${method} ${route}`] ?? [owner], (token) => send(project, token, method, target), pastTheCheck);
      if (name in toolCallers) continue; // A tool of its own has this name.
      assert.match((await rpc(project, tokens[owner], 'tools/call', { name })).text, /unknown tool/, `${name} by a main agent`);
    }
  });

  await t.test('a reply that the owner has just had is not given to others', async () => {
    for (const route of ['/runs', '/runs/r2', '/runs/r2/tasks', '/runs/r2/tasks/Worker']) {
      await assertCallers(route, [owner], async (token) => {
        await project.api('GET', route);
        return send(project, token, 'GET', `/api/v1${route}`);
      }, byText(/"id":/));
    }
  });

  await t.test('tools', async () => {
    await assertListed('tools', 'name', toolCallers);
    for (const [name, callers] of Object.entries(toolCallers)) {
      await assertCallers(name, callers, (token) => rpc(project, token, 'tools/call', { name, arguments: { [unknownArgument]: 1 } }), pastTheCheck);
    }
  });

  await t.test('resources', async () => {
    await assertListed('resources', 'uri', resourceCallers);
    for (const [uri, callers] of Object.entries(resourceCallers)) {
      await assertCallers(uri, callers, (token) => rpc(project, token, 'resources/read', { uri }), byText(/"contents"/));
    }
  });

  await t.test("a launched agent's bridge, which runs some tools itself", async () => {
    project.bridges = [];
    const worker = new Agent(project, ['--task'], { AGENTD_URL: project.daemon.url, AGENTD_TASK_TOKEN: tokens.Worker });
    t.after(() => worker.kill());
    for (const [name, callers] of Object.entries(toolCallers)) {
      await worker.refused(name, { [unknownArgument]: 1 }, callers.includes('Worker') ? /unknown key/ : /may not call/);
    }
  });
});
