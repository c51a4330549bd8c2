// SOAK_SIZE kills, by default 1,000. docs/faults.md has the method.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Siege } from '../e2e/support/kills.mjs';

const seed = Number(process.env.SOAK_SEED ?? 1);
const size = Number(process.env.SOAK_SIZE ?? 1000);

/** The whole store is checked after each kill, so it must stay small. */
const killsPerRepository = 50;

test(`${size} kills with seed ${seed} lose nothing`, async (t) => {
  const phases = {};
  const totals = {};
  const add = (sums, counts) => Object.entries(counts).forEach(([name, count]) => (sums[name] = (sums[name] ?? 0) + count));
  for (let first = 0; first < size; first += killsPerRepository) {
    const kills = Math.min(killsPerRepository, size - first);
    await t.test(`kills ${first + 1} to ${first + kills}`, async (t) => {
      const siege = new Siege(t, seed * 1_000_000 + first);
      for (let done = 0; done < kills; ++done) await siege.kill();
      await siege.finish();
      add(phases, siege.phases);
      add(totals, { kills, ...siege.ledger.totals });
    });
  }
  t.diagnostic(`checked: ${JSON.stringify(totals)}`);
  t.diagnostic(`kills by phase: ${JSON.stringify(phases)}`);
  for (const phase of ['write', 'merging', 'land', 'land, writing']) {
    assert.ok((phases[phase] ?? 0) >= Math.floor(size / 50), `too few kills fell in the phase "${phase}" to show anything`);
  }
});
