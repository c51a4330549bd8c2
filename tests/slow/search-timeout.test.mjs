// A search service gets 15 seconds to answer.
import assert from 'node:assert/strict';
import test from 'node:test';
import { draftOf, pages, researchProject, writing } from '../e2e/support/research.mjs';
import { get } from '../e2e/support/supervision.mjs';

test('a source that never answers is asked once, and the report states it', async (t) => {
  const { project, services, research } = await researchProject(t, {
    parts: { writer: writing(draftOf('Tea has a price [E1].')) },
    results: (source, query) => (source === 'searxng' ? new Promise(() => {}) : pages[query]),
  });
  const { status, stderr } = await research('--yes', '--max-iterations', '1');
  assert.equal(status, 0, stderr);
  assert.deepEqual((await get(project, '/runs/r1/searches')).items.map(({ source, code }) => [source, code]).toSorted(), [['searxng', 'timeout'], ['tavily', '']]);
  assert.equal(services.requests.length, 2);
  assert.match((await get(project, '/runs/r1/research')).markdown, /## Failed sources[^]*searxng: 1 of 1 search failed/);
});
