import './compare.css';

import { diffWordsWithSpace } from 'diff';
import { useMemo } from 'preact/hooks';

import type { Divergence } from '../../api/types';
import { words } from '../../strings/compare';
import { Prose } from '../../ui/prose';
import { revealLines } from '../../ui/revealed';
import { nothing } from '../spend';

/** With more edits than this, marks would not help, and finding them would take long. */
const maxEditLength = 200;

/** Two texts as two cells of a grid, with the words marked that only one of them has. */
export function TextPair({ left, right }: { left: string; right: string }) {
  const parts = useMemo(() => diffWordsWithSpace(left, right, { maxEditLength }), [left, right]);
  const cell = (text: string, own: 'removed' | 'added', other: 'removed' | 'added') => (
    <pre class="compared-text" data-side={own} tabIndex={text.length > 300 || text.includes('\n') ? 0 : undefined}>
      {!text && nothing}
      {parts
        ?.filter((part) => !part[other])
        .map((part) => (part[own] ? <mark>{revealLines(part.value)}</mark> : revealLines(part.value))) ??
        revealLines(text)}
    </pre>
  );
  return (
    <>
      {cell(left, 'removed', 'added')}
      {cell(right, 'added', 'removed')}
    </>
  );
}

interface Props {
  divergence: Divergence;
  /** Of the side that is expected, and of the other. */
  names: [string, string];
}

export function FirstDivergence({ divergence: { task, attempt, reason, expected, actual }, names }: Props) {
  return (
    <div class="divergence stack">
      <p>
        {!reason.includes(task) && <strong>{attempt > 0 ? `${task}, ${words.attempt(attempt)}` : task}: </strong>}
        <Prose text={reason} />
      </p>
      {(expected || actual) && (
        <div class="compared-pair">
          {names.map((name) => (
            <span class="small muted">{name}</span>
          ))}
          <TextPair left={expected} right={actual} />
        </div>
      )}
    </div>
  );
}
