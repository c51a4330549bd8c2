// A run's findings, each at the place that its line has come to in a diff.
import { useMemo } from 'preact/hooks';

import { path } from '../../api/client';
import type { Diff, Finding, Severity } from '../../api/review-types';
import { eventsOf, never, useLive } from '../../state/live';
import { type FileDiff, followLine, readDiff } from './patch';
import type { Remark } from './rows';

/** Each earlier tree costs a diff. Findings on older ones than these keep the line that they had. */
const mostTreesFollowed = 8;

export interface Placed extends Remark {
  finding: Finding;
  /** Its line, or its file if it has none, has changed since it was raised, or may have. */
  outdated: boolean;
}

export const isSerious = (severity: Severity) => severity === 'P0' || severity === 'P1';

export const useFindings = (runId: string) =>
  useLive((client) => client.all<Finding>(path`/runs/${runId}/findings`), eventsOf(runId, 'finding.'), [runId]);

/** `since` is what has changed from the finding's tree on, if that is known. */
export function place(finding: Finding, since?: FileDiff[]): Placed {
  const placed = {
    id: finding.id,
    path: finding.file,
    line: finding.line,
    finding,
    outdated: !since && !!finding.file,
  };
  const file = since?.find((candidate) => candidate.oldPath === finding.file);
  if (!file) return placed;
  if (finding.line === 0 || file.hidden) return { ...placed, path: file.path, outdated: true };
  const { line, touched } = followLine(file, finding.line);
  return { ...placed, path: file.path, line: file.kind === 'deleted' ? 0 : line, outdated: touched };
}

/** `tree` is the run's present one. */
export function usePlaces(runId: string, tree: string, findings: Finding[]) {
  const earlier = findings.filter((finding) => finding.file && finding.tree && finding.tree !== tree);
  const trees = [...new Set(earlier.map((finding) => finding.tree))].slice(-mostTreesFollowed);
  const isTooOld = (finding: Finding) => earlier.includes(finding) && !trees.includes(finding.tree);
  const changes = useLive(
    async (client) => {
      const diffs = await Promise.all(trees.map((from) => client.get<Diff>(path`/runs/${runId}/diff`, { from })));
      return new Map(diffs.map((diff) => [`${diff.from} ${diff.to}`, readDiff(diff)]));
    },
    never,
    [runId, tree, trees.join()],
  ).value;
  return useMemo(
    () =>
      findings.map((finding) =>
        place(finding, changes?.get(`${finding.tree} ${tree}`) ?? (isTooOld(finding) ? undefined : [])),
      ),
    [findings, changes, tree],
  );
}
