// Steering the real CLIs while they work, and sending them back. Only the model is scripted.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { tokensPerReply } from './support/mock-model.mjs';
import { until } from './support/project.mjs';
import { done, oneWorkerEach, projectWithAgents, report, runWithAgents, scriptEach, stepsOf, useRealAgents } from './support/real-agents.mjs';
import { attemptsOf, changedBy } from './support/runs.mjs';

const agents = ['codex', 'claude'];

test('a refused edit goes through in the same attempt once its request is approved, and a note arrives', async (t) => {
  const approve = async (agent) => {
    const pending = async () => (await project.api('GET', '/runs/r1/approvals')).body.items.find(({ task_id }) => task_id === agent);
    assert.equal((await project.api('POST', `/runs/r1/approvals/${(await until(pending, 'a request')).id}/approve`, {})).status, 200);
  };
  const approvals = [];
  const { project, model } = await projectWithAgents(t, scriptEach((agent) => {
    const edit = { write: `docs/${agent}.md`, content: 'docs\n' };
    return [
      edit,
      ({ results }) => {
        assert.match(results[0], /agentd refused this.*request_scope/s);
        approvals.push(approve(agent));
        return { mcp: 'request_scope', args: { paths: [edit.write], reason: 'It needs a page', wait: 40 } };
      },
      async ({ results }) => {
        assert.match(results[1], /approved/);
        assert.ok((await project.api('POST', `/runs/r1/tasks/${agent}/notes`, { text: `Be brief, ${agent}` })).status < 300);
        return edit;
      },
      done,
    ];
  }));

  const { status, stderr, run } = await runWithAgents(project, oneWorkerEach(agents, { max_attempts: 1 }));
  await Promise.all(approvals);
  assert.equal(status, 0, stderr);
  assert.deepEqual(changedBy(project, run), ['docs/claude.md', 'docs/codex.md']);
  for (const agent of agents) {
    const heard = model.turns.filter(({ prompt }) => prompt.includes(`# Task ${agent}`)).map(({ body }) => JSON.stringify(body).includes(`Be brief, ${agent}`));
    assert.deepEqual(heard, [false, false, false, true]);
  }
});

/** A Worker's first version draws a P1 from a Reviewer run by the other CLI; its second is accepted. */
async function rework(t, worker, beforeRework = () => {}) {
  const { project, model } = await projectWithAgents(t, scriptEach((task, prompt) => {
    if (task === 'work') {
      return [{ shell: `echo ${prompt.includes('Off by one') ? 'right' : 'wrong'} > answer.txt` }, report('Answered'), done];
    }
    return [
      { shell: 'cat answer.txt' },
      ({ results }) => {
        if (results[0].includes('right')) return report('Mended', { resolved_findings: ['F1'] });
        beforeRework(project);
        return report('Wrong', { findings: [{ severity: 'P1', title: 'Off by one', file: 'answer.txt', line: 1 }] });
      },
      done,
    ];
  }));
  useRealAgents(project, model, { pool_size: 0 }); // Each attempt has a folder of its own.
  const { status, stderr, run } = await runWithAgents(project, {
    task: 'Answer',
    timeout: '4m',
    tasks: [
      { id: 'work', agent: worker, objective: 'Answer', allowed_paths: ['answer.txt'] },
      { id: 'review', agent: agents.find((agent) => agent !== worker), role: 'Reviewer', objective: 'Review', dependencies: ['work'] },
    ],
  });
  assert.equal(status, 0, stderr);
  assert.equal(project.git('show', `${run.branch}:answer.txt`), 'right');
  const [first, second, ...more] = await attemptsOf(project, run, 'work');
  assert.deepEqual(more, []);
  assert.notEqual(second.worktree, first.worktree);
  for (const { usage } of [first, second]) {
    assert.deepEqual([usage.input_tokens, usage.output_tokens], [3 * tokensPerReply.input, 3 * tokensPerReply.output]);
  }
  assert.equal(second.usage.cost_usd?.toFixed(8), first.usage.cost_usd?.toFixed(8));
  assert.equal(run.spent.input_tokens, model.turns.length * tokensPerReply.input);
  return { project, run, first, second, lastTurn: model.turns.findLast(({ prompt }) => prompt.includes('# Task work')) };
}

for (const [agent, sessions] of [['codex', '.codex/sessions'], ['claude', '.claude/projects']]) {
  test(`after a P1 finding, ${agent} resumes its conversation, and each token counts once`, async (t) => {
    const { first, second, lastTurn } = await rework(t, agent);
    assert.equal(second.session_id, first.session_id);
    assert.ok(lastTurn.isResumed);
  });

  test(`${agent} starts a new conversation in the same attempt if the old one is gone`, async (t) => {
    const { project, run, first, second, lastTurn } = await rework(t, agent, ({ home }) => fs.rmSync(path.join(home, sessions), { recursive: true }));
    assert.notEqual(second.session_id, first.session_id);
    assert.ok(!lastTurn.isResumed);
    assert.ok((await stepsOf(project, run, 'work', 2)).includes('notice: It could not resume its conversation, and starts a new one'));
  });
}

for (const agent of ['gemini', 'opencode']) {
  test(`${agent} loads its session for a second attempt, which counts only itself`, async (t) => {
    const { project, model } = await projectWithAgents(t, [{ shell: 'echo $AGENTD_ATTEMPT > answer.txt' }, done]);
    const tasks = [{ id: 'work', agent, objective: 'Answer', allowed_paths: ['answer.txt'], verify: ['grep -q 2 answer.txt'] }];
    const { status, stderr, run } = await runWithAgents(project, { task: 'Answer', timeout: '4m', max_attempts: 2, tasks });
    assert.equal(status, 0, stderr);
    const [first, second] = await attemptsOf(project, run, 'work');
    assert.equal(second.session_id, first.session_id);
    assert.ok(model.turns.at(-1).isResumed);
    assert.equal(second.usage.input_tokens, first.usage.input_tokens);
    assert.equal(second.usage.cost_usd?.toFixed(8), first.usage.cost_usd?.toFixed(8));
    assert.ok(!(await stepsOf(project, run, 'work', 2)).join().match(/Done\..*Done\./), 'the replayed history is no step');
  });
}
