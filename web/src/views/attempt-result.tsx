import { ClipboardCheck } from 'lucide-preact';

import type { Attempt, AuditItem, Basis } from '../api/types';
import { words as runWords } from '../strings/run';
import { words } from '../strings/task';
import { Empty, Notice, Section } from '../ui/blocks';
import { Markdown } from '../ui/markdown';
import { StatusIcon, type Tone } from '../ui/status';
import { Output } from '../ui/terminal-text';
import { Askable } from './ask/askable';
import { Review, Reviews } from './ask/reviews';
import { Threads } from './ask/threads';
import { CheckList } from './checks';
import type { TaskProps } from './registry';

const basisNote = (basis: Basis) => <span class="small muted">{runWords.basis[basis]}</span>;

function AuditResult({ audit }: { audit: NonNullable<Attempt['audit']> }) {
  const faults = [...audit.violations, ...audit.conflicts];
  const notice = (tone: Tone) => (item: AuditItem) => (
    <Notice tone={tone}>
      {item.path && <code>{item.path}</code>} {item.reason} <span class="muted">{item.detail}</span>
    </Notice>
  );
  return (
    <Section title={words.audit} aside={basisNote('observed')}>
      {faults.length === 0 && (
        <p class="row">
          <StatusIcon status="passed" />
          {words.auditPassed(audit.changes.length)}
        </p>
      )}
      {faults.map(notice('bad'))}
      {audit.warnings.map(notice('warning'))}
    </Section>
  );
}

export function AttemptResult({ run, task, attempt }: TaskProps) {
  const { result, audit, checks = [], feedback } = attempt ?? {};
  if (!result && !audit && !feedback && checks.length === 0) {
    return <Empty icon={ClipboardCheck} title={words.noResult} help={words.noResultHelp} />;
  }
  const listed = (lines: string[] = []) => lines.map((line) => `- ${line}`).join('\n');
  const said = [
    [words.summary, task.reviews ? '' : result?.summary],
    [words.handoff, result?.handoff_notes],
    [words.blockers, listed(result?.blockers)],
    [words.risks, listed(result?.risks)],
  ] as const;
  const source =
    attempt?.agent === 'owner' ? <span class="small muted">{runWords.ownersWord}</span> : basisNote('reported');
  return (
    <div class="page" role="group" aria-label={words.result} tabIndex={0}>
      {attempt && task.reviews && <Review attempt={attempt} />}
      <Askable run={run} source={{ task: task.id }}>
        {said.map(
          ([title, text]) =>
            text && (
              <Section title={title} aside={source}>
                <Markdown text={text} />
              </Section>
            ),
        )}
      </Askable>
      <Reviews runId={run.id} worker={task.id} />
      <Threads run={run} source={{ task: task.id }} />
      {audit && <AuditResult audit={audit} />}
      {checks.length > 0 && (
        <Section title={words.verify} aside={basisNote('observed')}>
          <CheckList checks={checks} />
        </Section>
      )}
      {feedback && (
        <Section title={words.told}>
          <Output text={feedback} />
        </Section>
      )}
    </div>
  );
}
