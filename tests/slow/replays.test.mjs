// Twenty replays each of three kinds of run, with the scripted providers switched off.
import assert from 'node:assert/strict';
import test from 'node:test';
import { codingRun, conversation, outcomeOfChat, replayed, switchOff } from '../e2e/support/replays.mjs';
import { researchProject } from '../e2e/support/research.mjs';
import { exits } from '../e2e/support/runs.mjs';

const times = 20;

/** `outcomeOf` is given a run's id. */
async function alwaysTheSame({ project, provider }, id, outcomeOf) {
  const expected = await outcomeOf(id);
  const asked = provider.requests.length;
  switchOff(project, provider);
  for (let time = 0; time < times; ++time) assert.deepEqual(await outcomeOf((await replayed(project, id)).id), expected);
  assert.equal(provider.requests.length, asked);
}

test('a parallel coding run gives the same tree, verdicts, findings and report', async (t) => {
  const setting = await codingRun(t);
  const get = async (route) => (await setting.project.api('GET', route)).body;
  await alwaysTheSame(setting, setting.run.id, async (id) => {
    const { tree, gates } = await get(`/runs/${id}`);
    const { markdown } = await get(`/runs/${id}/report`);
    assert.match(markdown, /It says one/);
    // It names its own run and how long that took.
    const report = markdown.replaceAll(new RegExp(`\\b${id}\\b`, 'g'), 'RUN').replaceAll(/\b(\d+m ?)?[\d.]+m?s\b/g, 'TIME');
    return { tree, gates, report, findings: (await get(`/runs/${id}/findings`)).items.map(({ title, status }) => [title, status]) };
  });
});

test('a conversation gives the same messages and files', async (t) => {
  const setting = await conversation(t);
  await alwaysTheSame(setting, setting.run, (id) => outcomeOfChat(setting.project, id));
});

test('a research run gives the same tree and report', async (t) => {
  const setting = await researchProject(t);
  exits(0, await setting.research('--yes'));
  const get = async (route) => (await setting.project.api('GET', route)).body;
  await alwaysTheSame(setting, 'r1', async (id) => {
    const { markdown } = await get(`/runs/${id}/research`);
    assert.match(markdown, /Cocoa doubled/);
    return { markdown, tree: (await get(`/runs/${id}`)).tree };
  });
});
