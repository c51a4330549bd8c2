// The shipped eval cases as values, to plant faults in.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { sourceRoot } from './project.mjs';

/** Those of one kind, by id. */
export function shippedCases(kind) {
  const folder = path.join(sourceRoot, 'evals', kind);
  const cases = fs.readdirSync(folder).map((name) => parse(fs.readFileSync(path.join(folder, name), 'utf8')));
  return Object.fromEntries(cases.map((shipped) => [shipped.id, shipped]));
}

/** Runs `agentd eval` without blocking. `byId` has each case's result, with its first trial's checks by name. */
export async function runEval(project, ...args) {
  const { status, stdout, stderr } = await project.start(['eval', ...args, '--json']).done;
  const result = stdout && JSON.parse(stdout);
  assert.ok(result.cases, stdout + stderr);
  const byId = Object.fromEntries(result.cases.map((one) => {
    const { checks, runs } = one.trials[0];
    const unmet = checks.filter((check) => check.status !== 'passed').map((check) => check.name);
    return [one.id, { ...one, runs, unmet, checks: Object.fromEntries(checks.map((check) => [check.name, check])) }];
  }));
  return { status, result, byId };
}

/** The same for cases that are given as values, by id. */
export function runCases(project, cases, ...flags) {
  const folder = fs.mkdtempSync(path.join(project.base, 'cases-'));
  for (const [id, value] of Object.entries(cases)) fs.writeFileSync(path.join(folder, `${id}.yaml`), JSON.stringify({ ...value, id }));
  return runEval(project, folder, ...flags);
}
