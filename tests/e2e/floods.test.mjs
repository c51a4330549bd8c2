// Agents that print far too much, or bytes that are no text.
import assert from 'node:assert/strict';
import test from 'node:test';
import { assertSmall, megabyte, survivesFlood } from './support/floods.mjs';
import { exits, worker } from './support/runs.mjs';
import { card, codex, supervise, working } from './support/supervision.mjs';

test('an agent that prints 120 MB leaves the daemon under 50 MB and answering', (t) => survivesFlood(t, 120));

test('invalid UTF-8 from an agent, a command or a check breaks nothing', async (t) => {
  const garbage = `printf 'bad \\377\\376 \\300\\200 \\355\\240\\200 \\0 \\033[2J \\342\\202\\n'`;
  const inEvent = `printf '{"type":"item.completed","item":{"type":"agent_message","text":"bad \\377"}}\\n'`;
  const { project } = supervise(t, () => ({
    agents: { odd: { script: `${garbage}; ${garbage} >&2; ${inEvent}; head -c ${megabyte} /dev/urandom; echo; ${working}; ${codex.ends()}` } },
  }));
  const tasks = [card('api', 'odd'), worker('web', `${garbage} >&2; exit 1`), worker('docs', working, { verify: `${garbage}; exit 1` })];
  const run = exits(1, project.run({ task: 'Garble', max_attempts: 2, tasks }));
  assert.deepEqual(run.tasks.map((task) => [task.status, task.attempts]), [['completed', 1], ['failed', 2], ['failed', 2]]);

  const strictly = new TextDecoder('utf-8', { fatal: true });
  const { url, token } = project.connect();
  for (const route of ['/report', ...tasks.flatMap(({ id }) => ['', '/log', '/activity'].map((part) => `/tasks/${id}${part}`))]) {
    const response = await fetch(`${url}/api/v1/runs/r1${route}`, { headers: { authorization: `Bearer ${token}`, connection: 'close' } });
    assert.equal(response.status, 200, route);
    JSON.parse(strictly.decode(await response.arrayBuffer()));
  }
  for (const args of [['status'], ['report'], ['logs', 'api', '--steps']]) assert.ok(!project.agentd(args).stdout.includes('\x1b'), args.join(' '));
  assertSmall(t, project);
});
