// Which file on disk a finding is about, and at which line.
import fs from 'node:fs/promises';
import { join } from 'node:path';

import { diffLines } from 'diff';

import { ApiError, type Client, path } from '../../src/api/client';
import type { Finding } from '../../src/api/review-types';
import type { Run } from '../../src/api/types';

const mostEditsFollowed = 2000;

export interface Place {
  file: string;
  /** From 1; 0 for the whole file. */
  line: number;
  /** Whether `file` is a read-only copy of the run's version. */
  copy: boolean;
}

export interface PlacedFinding extends Finding {
  place?: Place;
}

/** Where a line of `before` is in `after`. Undefined if it was changed or removed. */
export function followLine(before: string, after: string, line: number) {
  if (line === 0) return 0;
  const options = { stripTrailingCr: true, ignoreNewlineAtEof: true, maxEditLength: mostEditsFollowed };
  let passed = 0;
  let shift = 0;
  for (const { added, removed, count } of diffLines(before, after, options) ?? []) {
    if (!added) passed += count;
    if (passed >= line) return removed ? undefined : line + shift;
    shift += added ? count : removed ? -count : 0;
  }
  return undefined;
}

async function followIntoCheckout(copy: string, file: string, line: number): Promise<Place | undefined> {
  if (!(await fs.lstat(file).catch(() => undefined))?.isFile()) return undefined;
  const followed = followLine(await fs.readFile(copy, 'utf8'), await fs.readFile(file, 'utf8'), line);
  return followed === undefined ? undefined : { file, line: followed, copy: false };
}

async function askForFile(client: Client, run: Run, { file, tree }: Finding) {
  try {
    return await client.post<Omit<Place, 'line'>>(path`/runs/${run.id}/editor`, { path: file, ...(tree && { tree }) });
  } catch (error) {
    if (error instanceof ApiError) return undefined; // A reviewer may name a file that does not exist.
    throw error;
  }
}

/** A run's open findings. Those whose lines are in the checkout are placed there, and the rest in copies. */
export async function openFindings(client: Client, run: Run, checkout: string) {
  const all = await client.all<Finding>(path`/runs/${run.id}/findings`);
  // A review is mostly of the branch at hand, and mending one finding must not send the others to a copy.
  const isInCheckout = run.workspace === 'checkout' || run.landing !== null || run.settings.mode === 'verify';
  const files = new Map<string, Awaited<ReturnType<typeof askForFile>>>();
  const placed: PlacedFinding[] = [];
  for (const finding of all.filter(({ status }) => status === 'open')) {
    const key = `${finding.tree} ${finding.file}`;
    if (finding.file && !files.has(key)) files.set(key, await askForFile(client, run, finding));
    const found = files.get(key);
    let place = found && { ...found, line: finding.line };
    if (place?.copy && isInCheckout) {
      place = (await followIntoCheckout(place.file, join(checkout, finding.file), finding.line)) ?? place;
    }
    placed.push({ ...finding, place });
  }
  return placed;
}
