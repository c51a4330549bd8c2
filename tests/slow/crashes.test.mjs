// The recovery test of tests/e2e, with more seeds.
import test from 'node:test';
import { survivesCrashes } from '../e2e/support/crashes.mjs';

const seeds = Array.from({ length: 12 }, (_, n) => n + 2);

test('whenever its daemon is killed, a run ends with the tree of an undisturbed one', (t) => survivesCrashes(t, seeds));
