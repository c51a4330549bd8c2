// The panel's critical path, graph layout and time scale, on plain values.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { importViews } from './support/panel-modules.mjs';

const { criticalPath, inDependencyOrder, layOut, node, timeScale } = await importViews('critical-path', 'graph-layout', 'time-scale');

let seed = 11;
const below = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;

/** Listed with dependents first, as a run file may have them. */
function randomTasks(count) {
  const dependenciesOf = (at) => [...new Set(Array.from({ length: at && below(3) }, () => `t${below(at)}`))];
  return Array.from({ length: count }, (_, at) => ({ id: `t${at}`, status: 'completed', dependencies: dependenciesOf(at) })).reverse();
}

const attempt = (task_id, ms) => ({ task_id, started_at: new Date(0).toISOString(), ended_at: new Date(ms).toISOString() });

test('the critical path is a chain, and no chain takes longer', () => {
  for (let round = 0; round < 200; ++round) {
    const tasks = randomTasks(1 + below(10));
    const attempts = tasks.flatMap(({ id }) => Array.from({ length: 1 + below(2) }, () => attempt(id, 1 + below(1000))));
    const spentOn = (id) => attempts.filter(({ task_id }) => task_id === id).reduce((sum, { ended_at }) => sum + Date.parse(ended_at), 0);
    const before = (id) => tasks.find((task) => task.id === id).dependencies;
    const longestTo = (id) => spentOn(id) + Math.max(0, ...before(id).map(longestTo));

    const { ids, spentMs } = criticalPath(inDependencyOrder(tasks), attempts, 0);
    assert.equal(spentMs, Math.max(...tasks.map(({ id }) => longestTo(id))));
    assert.ok(ids.slice(1).every((id, at) => before(id).includes(ids[at])), ids.join());
  }
});

test('a task that has not run counts as a usual one', () => {
  const task = (id, status, ...dependencies) => ({ id, status, dependencies });
  const tasks = [task('slow', 'completed'), task('quick', 'completed'), task('usual', 'completed'), task('next', 'pending', 'quick'), task('last', 'pending', 'next')];
  const attempts = [attempt('slow', 100), attempt('quick', 10), attempt('usual', 50)];
  assert.deepEqual(criticalPath(inDependencyOrder(tasks), attempts, 0), { ids: ['quick', 'next', 'last'], spentMs: 10 });
});

test('in small and large graphs no tasks overlap, and each is right of its dependencies', () => {
  for (const count of [1, 2, 12, 60, 600]) {
    const tasks = randomTasks(count);
    const { places, edges } = layOut(inDependencyOrder(tasks));
    const all = [...places.values()];
    assert.equal(all.length, count);
    for (const [at, { x, y }] of all.entries()) {
      assert.ok(all.slice(0, at).every((other) => Math.abs(other.x - x) >= node.width || Math.abs(other.y - y) >= node.height));
    }
    const leadsTo = (from, to) => from === to || edges.some((edge) => edge.to === to && leadsTo(from, edge.from));
    for (const { id, dependencies } of tasks) {
      for (const other of dependencies) assert.ok(places.get(other).x + node.width < places.get(id).x && leadsTo(other, id), `${other} before ${id}`);
    }
  }
});

test('the timeline cuts a night short, and keeps the work in proportion', () => {
  const [minute, night] = [60_000, 36_000_000];
  const { shareOf, timeAt, breaks } = timeScale([{ start: 0, end: minute }, { start: night, end: night + 3 * minute }]);
  assert.deepEqual([shareOf(0), shareOf(night + 3 * minute)], [0, 1]);
  const rounded = (...shares) => shares.map((share) => share.toFixed(6));
  assert.deepEqual(breaks.map(({ start, end }) => rounded(start, end)), [rounded(shareOf(minute), shareOf(night))]);
  assert.ok(shareOf(night) - shareOf(minute) < 0.1);
  assert.deepEqual(rounded(1 - shareOf(night)), rounded(3 * shareOf(minute)));
  assert.equal(Math.round(timeAt(shareOf(night + minute))), night + minute);
});
