import './approval.css';

import { useContext, useState } from 'preact/hooks';

import { path } from '../api/client';
import type { Proposal } from '../api/request-types';
import type { Approval } from '../api/types';
import { useAction } from '../state/action';
import { chatLink, runLink, taskLink } from '../state/route';
import { Workspace } from '../state/workspace';
import { inOwnLanguage } from '../strings/daemon';
import { words } from '../strings/inbox';
import { Notice, Time } from '../ui/blocks';
import { Button } from '../ui/button';
import { Checkbox, SelectField, TextField } from '../ui/fields';
import { lazy } from '../ui/lazy';
import { Prose } from '../ui/prose';
import { Badge } from '../ui/status';
import { Output } from '../ui/terminal-text';
import { NotAcceptedForm } from './ask/not-accepted';
import { QuestionsForm } from './ask/questions';

const AssignForm = lazy(async () => (await import('./assign')).AssignForm);
const ProposalForm = lazy(async () => (await import('./ask/proposal')).ProposalForm);

/** What the person may adjust before approving. A limit that the request does not have is undefined. */
function proposed({ scope, choices, budget }: Approval) {
  const seconds = Math.ceil(budget.time_ms / 1000);
  return {
    paths: scope,
    wholeRun: false,
    worker: choices.length === 1 ? (choices[0] ?? '') : '',
    cost: budget.cost_usd ? String(budget.cost_usd) : undefined,
    tokens: budget.tokens ? String(budget.tokens) : undefined,
    time: seconds ? (seconds % 60 ? `${seconds}s` : `${seconds / 60}m`) : undefined,
  };
}

type Terms = ReturnType<typeof proposed>;

function amount(text: string | undefined) {
  if (text === undefined) return undefined;
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new Error(words.notNumber(text));
}

function argumentsOf({ kind }: Approval, terms: Terms) {
  if (kind === 'skill') return { expires_after_task: !terms.wholeRun };
  if (kind === 'budget')
    return { budget: { cost: amount(terms.cost), tokens: amount(terms.tokens), time: terms.time } };
  if (kind !== 'scope') return { worker: terms.worker || undefined };
  // To the daemon, no paths would mean all that were asked for.
  if (terms.paths.length === 0) throw new Error(words.noPaths);
  return { approved_scope: terms.paths };
}

function TermFields({
  approval,
  terms,
  change,
}: {
  approval: Approval;
  terms: Terms;
  change: (changes: Partial<Terms>) => void;
}) {
  if (approval.kind === 'skill') {
    return (
      <Checkbox
        label={words.wholeRun}
        value={terms.wholeRun}
        onChange={(wholeRun) => {
          change({ wholeRun });
        }}
      />
    );
  }
  if (approval.kind === 'scope') {
    const choose = (pattern: string) => (allowed: boolean) => {
      change({ paths: allowed ? [...terms.paths, pattern] : terms.paths.filter((other) => other !== pattern) });
    };
    return (
      <div role="group" aria-label={words.paths}>
        {approval.scope.map((pattern) => (
          <Checkbox label={<code>{pattern}</code>} value={terms.paths.includes(pattern)} onChange={choose(pattern)} />
        ))}
      </div>
    );
  }
  const limits = [
    ['cost', words.newCost],
    ['tokens', words.newTokens],
    ['time', words.newTime],
  ] as const;
  const workers = [
    { value: '', label: words.chooseWorker },
    ...approval.choices.map((id) => ({ value: id, label: id })),
  ];
  return (
    <div class="approval-fields row wrap">
      {limits.map(([name, label]) => {
        const value = terms[name];
        return (
          value !== undefined && (
            <TextField
              label={label}
              value={value}
              onChange={(text) => {
                change({ [name]: text });
              }}
              required
            />
          )
        );
      })}
      {approval.choices.length > 1 && (
        <SelectField
          label={words.worker}
          options={workers}
          value={terms.worker}
          onChange={(worker) => {
            change({ worker });
          }}
        />
      )}
    </div>
  );
}

const wordingOf = ({ code, kind }: Approval) => words.wordings[code] ?? words.wordings[kind] ?? words.other;

function YesOrNo({ approval }: { approval: Approval }) {
  const { id, run_id: runId } = approval;
  const [terms, setTerms] = useState(() => proposed(approval));
  const [note, setNote] = useState('');
  const action = useAction();
  const decide = (verb: 'approve' | 'deny') => () =>
    void action.run(async (client) => {
      const isApproval = verb === 'approve';
      await client.post(path`/runs/${runId}/approvals/${id}/${verb}`, {
        note,
        ...(isApproval && argumentsOf(approval, terms)),
      });
      return isApproval ? words.approved(id) : words.denied(id);
    });
  // Not a form: Enter in the note must not decide anything.
  return (
    <>
      <div>
        <h2>
          <Prose text={inOwnLanguage(approval.summary)} />
        </h2>
        {!approval.summary.includes(approval.reason) && (
          <p>
            <Prose text={approval.reason} />
          </p>
        )}
        {approval.risk && (
          <p class="muted">
            {words.risk}: {approval.risk}
          </p>
        )}
      </div>
      {approval.detail && <Output text={approval.detail} />}
      <TermFields
        approval={approval}
        terms={terms}
        change={(changes) => {
          setTerms({ ...terms, ...changes });
        }}
      />
      {action.error && <Notice tone="bad">{action.error}</Notice>}
      <footer class="row wrap">
        <TextField bare label={words.note} placeholder={words.notePlaceholder} value={note} onChange={setNote} />
        <Button disabled={action.busy} onClick={decide('deny')}>
          {words.deny}
        </Button>
        <Button kind="primary" disabled={action.busy} onClick={decide('approve')}>
          {wordingOf(approval).approve}
        </Button>
      </footer>
    </>
  );
}

function Decision({ approval }: { approval: Approval }) {
  if (approval.kind === 'plan') return <ProposalForm proposal={approval as Proposal} />;
  if (approval.code === 'needs_scope') return <AssignForm approval={approval} />;
  if (approval.code === 'not_accepted') return <NotAcceptedForm approval={approval} />;
  return approval.kind === 'question' ? <QuestionsForm approval={approval} /> : <YesOrNo approval={approval} />;
}

export function ApprovalCard({ approval }: { approval: Approval }) {
  const { id, run_id: runId, task_id: taskId } = approval;
  const { runs, chats } = useContext(Workspace);
  const run = runs.find((candidate) => candidate.id === runId);
  const chat = chats.find((candidate) => candidate.id === runId);
  return (
    <article
      class="approval card stack"
      aria-label={approval.summary}
      data-approval={`${runId}/${id}`}
      data-item
      tabIndex={-1}
    >
      <header class="row">
        <Badge tone="warning">{wordingOf(approval).name}</Badge>
        <span class="facts one-line grow">
          <a href={chat ? chatLink(runId) : runLink(runId)}>{(chat ?? run)?.title ?? runId}</a>
          {taskId && !chat && <a href={taskLink(runId, taskId)}>{taskId}</a>}
        </span>
        <span class="small muted wide-only">
          <Time timestamp={approval.created_at} />
        </span>
      </header>
      <Decision approval={approval} />
    </article>
  );
}
