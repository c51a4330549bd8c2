// How agents' text and their requests are put into the editor's messages.
import type { Approval } from '../../src/api/types';

/** A notification cuts its text at 1,000 characters. */
const longestRequest = 700;
const codesWithForms = ['not_accepted', 'needs_scope'];

export const oneLine = (text: string) => text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();

/** Notifications and prompts turn [label](command:...) into a link that runs the command. */
export const withoutLinks = (text: string) => oneLine(text).replaceAll('](', '] (');

/** Ids repeat in a new store, and times do not. */
export const keyOf = ({ run_id: run, id, created_at: time }: Approval) => `${run}/${id}/${time}`;

/** All that approving grants, and then the reason given. */
export function describeRequest({ kind, code, summary, scope, reason, risk }: Approval) {
  const paths = scope.every((pattern) => summary.includes(pattern)) ? '' : `Paths: ${scope.join(', ')}`;
  const parts = [summary, paths, summary.includes(reason) ? '' : reason, risk && `Risk: ${risk}`];
  if (kind === 'blocker' && !codesWithForms.includes(code)) parts.push('Approving starts another attempt');
  return oneLine(parts.filter(Boolean).join(' · '));
}

/** Whether a line of text says it all, and yes or no settles it. The rest are decided in the panel, with their details. */
export function isYesOrNo(approval: Approval) {
  const { kind, code, choices } = approval;
  const needsForm = kind === 'plan' || kind === 'question' || codesWithForms.includes(code) || choices.length > 1;
  return !needsForm && describeRequest(approval).length <= longestRequest;
}
