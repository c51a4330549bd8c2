// The comment that is being written on a run. It outlives its form, which exists only while its row is in sight.
import { useMemo } from 'preact/hooks';

import type { Severity } from '../../api/review-types';
import { kept } from '../../state/kept';
import { follow, type Origin, useChangesSince } from './findings';
import type { Remark } from './rows';

/** What the person clicked. */
export interface Subject extends Origin {
  worker: string;
  lineText?: string;
  removed: boolean;
}

export interface DraftPlace extends Remark {
  subject: Subject;
  outdated: boolean;
}

const mild: Severity = 'P2';

function newComment(runId: string) {
  const subject = kept<Subject | null>(`${runId}.comment.subject`, null);
  const text = kept(`${runId}.comment.text`, '');
  const severity = kept<Severity>(`${runId}.comment.severity`, mild);
  const discard = () => {
    subject.value = null;
    text.value = '';
    severity.value = mild;
  };
  return { subject, text, severity, discard };
}

const comments = new Map<string, ReturnType<typeof newComment>>();

export function commentOn(runId: string) {
  const comment = comments.get(runId) ?? newComment(runId);
  comments.set(runId, comment);
  return comment;
}

/** Where the comment's line is in `tree`, since Workers go on merging while the person types. */
export function useDraftPlace(runId: string, tree: string): DraftPlace | null {
  const subject = commentOn(runId).subject.value;
  const since = useChangesSince(runId, tree, subject?.file ? [subject.tree] : []);
  return useMemo(
    () => subject && { id: 'draft', subject, ...follow(subject, since(subject.tree) ?? []) },
    [subject, since],
  );
}
