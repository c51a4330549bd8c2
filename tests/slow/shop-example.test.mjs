// The shop example with its one line changed, so that the real Codex and Claude Code play every card.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { sourceRoot } from '../e2e/support/project.mjs';
import { done, projectWithAgents, report, runWithAgents, scriptEach } from '../e2e/support/real-agents.mjs';

const finding = { severity: 'P1', title: 'One tea has a negative total', file: 'pricing/prices.py' };

/** The model makes the same edits and mistakes as the example's scripts, by running them. */
const script = scriptEach((task, prompt) => {
  if (task === 'review') {
    return [
      { shell: `python3 -c 'from orders.checkout import place; print(place(["tea"], "FIVE"))'` },
      ({ results }) => report('Tried one tea', results[0].includes("'total': -50") ? { findings: [finding] } : { resolved_findings: ['F1'] }),
      done,
    ];
  }
  const attempt = prompt.includes('Outside allowed_paths') ? 2 : 1;
  const heard = prompt.includes(finding.title) ? finding.title : '';
  return [{ shell: `echo '${heard}' | AGENTD_ATTEMPT=${attempt} sh scripted/${task}.sh` }, report(`Did ${task}`), done];
});

for (const agent of ['codex', 'claude']) {
  test(`the shop example is delivered by the real ${agent}`, async (t) => {
    const { project } = await projectWithAgents(t, script, {});
    fs.cpSync(path.join(sourceRoot, 'examples/shop'), project.root, { recursive: true });
    project.commit('Add the shop');
    const { status, stderr, run } = await runWithAgents(project, project.read('run.yaml').replace(/\{command: .*\}/, `{agent: ${agent}}`));
    assert.equal(status, 0, stderr);
    assert.deepEqual(run.tasks.map((task) => [task.agent, task.attempts]), [1, 2, 1, 2, 2].map((attempts) => [agent, attempts]));
    assert.equal(project.agentd(['land']).status, 0);
    assert.match(project.read('pricing/prices.py'), /min\(CODES/);
  });
}
