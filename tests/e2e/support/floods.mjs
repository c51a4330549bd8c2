// An agent that prints far too much: one endless line, noise on standard error, and events.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { sanitizer } from './project.mjs';
import { exits, worker } from './runs.mjs';
import { card, codex, daemonPid, get, historyOf, supervise, working } from './supervision.mjs';

export const megabyte = 1_000_000;

export function assertSmall(t, project) {
  const pid = daemonPid(project);
  const peak = (Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^VmHWM:\s*(\d+)/m)[1]) * 1024) / megabyte;
  t.diagnostic(`the daemon's peak was ${peak.toFixed(1)} MB`);
  assert.ok(sanitizer() || peak < 50, `${peak} MB`);
}

function bytesBelow(folder) {
  return fs.readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);
}

export async function survivesFlood(t, megabytes) {
  const { project, signals } = supervise(t, (signals) => {
    const event = JSON.stringify({ type: 'item.completed', item: { id: 'item_1', type: 'agent_message', text: 'word '.repeat(2000) } });
    const parts = [
      `head -c ${megabytes * 0.5 * megabyte} /dev/zero | tr '\\0' x; echo`,
      `yes '${'noise '.repeat(1000)}' | head -c ${megabytes * 0.48 * megabyte} >&2`,
      `yes '${event}' | head -n ${megabytes * 2}`,
      `while [ ! -e ${signals.path('answered')} ]; do head -c ${megabyte} /dev/zero; done; echo`,
    ];
    return { agents: { loud: { script: `${signals.sending('up')}; ${parts.join('\n')}\n${working}; ${codex.ends()}` } } };
  });
  exits(0, project.run({ task: 'Flood', max_attempts: 1, tasks: [card('api', 'loud')] }, '--detach'));
  await signals.received('up');
  // The flood lasts until these have been answered.
  exits(0, project.run({ task: 'Meanwhile', tasks: [worker('web')] }));
  for (const route of ['', '/log', '/activity']) await get(project, `/runs/r1/tasks/api${route}`);
  signals.send('answered');
  exits(0, project.agentd(['wait', 'r1']));
  assert.equal((await historyOf(project, 'api', 'usage'))[0].output_tokens, 20, 'its last event is still read');
  // Shown safely, a log of NULs is several times its size, and too large to collect.
  for (const flags of [[], ['--steps']]) exits(0, project.agentd(['logs', 'r1/api', ...flags], { stdio: ['ignore', 'ignore', 'pipe'] }));
  assertSmall(t, project);
  assert.ok(bytesBelow(project.path('.codex-multi-agent')) < 200 * megabyte);
}
