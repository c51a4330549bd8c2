// A run's findings, each at the place that its line has come to in a diff.
import { useCallback, useMemo } from 'preact/hooks';

import { type Client, path } from '../../api/client';
import type { Diff, Finding, Severity } from '../../api/review-types';
import { eventsOf, never, useLive } from '../../state/live';
import { type FileDiff, followLine, readDiff } from './patch';
import type { Remark } from './rows';

/** Each earlier tree costs a diff. Findings on older ones than these keep the line that they had. */
const mostTreesFollowed = 8;
const nothing: FileDiff[] = [];

export interface Placed extends Remark {
  finding: Finding;
  /** Its line, or its file if it has none, has changed since it was raised, or may have. */
  outdated: boolean;
}

export const isSerious = (severity: Severity) => severity === 'P0' || severity === 'P1';

export const useFindings = (runId: string) =>
  useLive((client) => client.all<Finding>(path`/runs/${runId}/findings`), eventsOf(runId, 'finding.'), [runId]);

/** A line as it was when somebody spoke of it. */
export type Origin = Pick<Finding, 'file' | 'line' | 'tree'>;

/** Where it has come to. `since` is what has changed from its tree on, if that is known. */
export function follow(origin: Origin, since?: FileDiff[]) {
  const file = since?.find((candidate) => candidate.oldPath === origin.file);
  if (!file) return { path: origin.file, line: origin.line, outdated: !since && !!origin.file };
  if (origin.line === 0 || file.hidden) return { path: file.path, line: origin.line, outdated: true };
  const { line, touched } = followLine(file, origin.line);
  return { path: file.path, line: file.kind === 'deleted' ? 0 : line, outdated: touched };
}

export const place = (finding: Finding, since?: FileDiff[]): Placed => ({
  id: finding.id,
  finding,
  ...follow(finding, since),
});

export const diffSince = (client: Client, runId: string, from: string) =>
  client.get<Diff>(path`/runs/${runId}/diff`, { from });

/** Gives what has changed from each of `trees` to `tree`, the run's present one, once that is known. */
export function useChangesSince(runId: string, tree: string, trees: string[]) {
  const earlier = trees.filter((from) => from !== tree);
  const changes = useLive(
    async (client) => {
      const diffs = await Promise.all(earlier.map((from) => diffSince(client, runId, from)));
      return new Map(diffs.map((diff) => [`${diff.from} ${diff.to}`, readDiff(diff)]));
    },
    never,
    [runId, tree, earlier.join()],
  ).value;
  return useCallback((from: string) => (from === tree ? nothing : changes?.get(`${from} ${tree}`)), [changes, tree]);
}

/** `tree` is the run's present one. */
export function usePlaces(runId: string, tree: string, findings: Finding[]) {
  const earlier = findings.filter((finding) => finding.file && finding.tree && finding.tree !== tree);
  const trees = [...new Set(earlier.map((finding) => finding.tree))].slice(-mostTreesFollowed);
  const isTooOld = (finding: Finding) => earlier.includes(finding) && !trees.includes(finding.tree);
  const since = useChangesSince(runId, tree, trees);
  return useMemo(
    () => findings.map((finding) => place(finding, since(finding.tree) ?? (isTooOld(finding) ? undefined : []))),
    [findings, since],
  );
}
