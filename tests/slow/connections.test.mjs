// The crowd of tests/e2e/connections.test.mjs at full size. This process needs a descriptor for each connection.
import test from 'node:test';
import { survivesCrowd } from '../e2e/support/crowds.mjs';

test('10,000 connections to a daemon with 256 descriptors hold up neither clients nor attempts', (t) => survivesCrowd(t, 10_000));
