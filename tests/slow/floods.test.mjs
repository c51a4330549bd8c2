// The flood of tests/e2e, at full size.
import test from 'node:test';
import { survivesFlood } from '../e2e/support/floods.mjs';

test('an agent that prints 1 GB leaves the daemon under 50 MB and answering', (t) => survivesFlood(t, 1000));
