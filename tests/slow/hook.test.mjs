// A CLI that gives up on its hook goes ahead with the call, so the hook must give up first. That takes a while.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { Project } from '../e2e/support/project.mjs';

test('the hook refuses when the daemon never answers', async (t) => {
  const silent = net.createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  t.after(() => silent.close());
  await once(silent, 'listening');
  const env = { AGENTD_URL: `http://127.0.0.1:${silent.address().port}`, AGENTD_TASK_TOKEN: 'Worker.any' };
  const hook = new Project(t).start(['hook'], { env });
  hook.child.stdin.end(JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Read', tool_input: { file_path: 'a' } }));
  const { status, stderr } = await hook.done;
  assert.equal(status, 2);
  assert.match(stderr, /could not check this call/);
});
