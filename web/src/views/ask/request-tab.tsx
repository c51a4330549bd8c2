// A request from its words to its answer, with whatever it waits for in between.
import './ask.css';

import { path } from '../../api/client';
import type { Answer } from '../../api/request-types';
import { eventsOf, useLive } from '../../state/live';
import { useApprovals } from '../../state/workspace';
import { words } from '../../strings/ask';
import { inOwnLanguage } from '../../strings/daemon';
import { Missing, Notice, Section } from '../../ui/blocks';
import { CommandButton, CopyButton } from '../../ui/button';
import { lazy } from '../../ui/lazy';
import { Markdown } from '../../ui/markdown';
import { Badge } from '../../ui/status';
import { ApprovalCard } from '../approval';
import type { RunProps } from '../registry';
import { Origins } from '../run-origins';
import { Askable } from './askable';
import { RunAttachments } from './attachments';
import { followUpActions } from './follow-ups';
import { PlanHistory } from './history';
import { isUnaccepted, Steps } from './steps';
import { Quoted } from './thread';
import { Threads } from './threads';

const Findings = lazy(async () => (await import('../research/findings')).Findings);

function Request({ run }: RunProps) {
  const { request } = run;
  const isRouted = request && (request.route !== 'undecided' || !run.ended_at || request.reason);
  return (
    <section class="request card stack" aria-label={words.request}>
      {run.quote && <Quoted quote={run.quote} />}
      <p class="request-text">{request?.text ?? run.title}</p>
      {run.attachments.length > 0 && <RunAttachments run={run} />}
      <div class="run-facts row wrap small muted">
        <Origins run={run} />
        {request?.yes && <span>{words.inAdvance}</span>}
      </div>
      {isRouted && (
        <p class="request-route">
          <Badge tone={request.route === 'undecided' ? 'neutral' : 'active'}>{words.route[request.route]}</Badge>{' '}
          {inOwnLanguage(request.reason)}
        </p>
      )}
      {request && <PlanHistory runId={run.id} />}
    </section>
  );
}

function FinalAnswer({ run, answer }: RunProps & { answer: Answer }) {
  const { followUp, iterate } = followUpActions(run);
  const aside = (
    <>
      {!answer.task && <span class="small muted">{words.pieced}</span>}
      <CopyButton text={answer.text} />
    </>
  );
  return (
    <Section title={words.answer} aside={aside}>
      <div class="answer">
        <Askable run={run} source={{}}>
          <Markdown text={answer.text} />
        </Askable>
      </div>
      <div class="answer-actions row wrap">
        <CommandButton command={followUp} />
        <CommandButton command={iterate} />
        <span class="small muted">{words.followUpHelp}</span>
      </div>
    </Section>
  );
}

export function RequestTab({ run }: RunProps) {
  const approvals = useApprovals(run.id);
  const live = useLive(
    (client) => client.get<Answer>(path`/runs/${run.id}/answer`),
    eventsOf(run.id, 'run.', 'task.', 'attempt.', 'approval.'),
  );
  const answer = live.value;
  const isResearch = run.request?.route === 'research';
  const refused = answer?.steps.filter(isUnaccepted) ?? [];
  return (
    <div class="page request-page" role="group" aria-label={words.request} tabIndex={0}>
      <Request run={run} />
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {run.status === 'failed' && <Notice tone="bad">{inOwnLanguage(run.reason)}</Notice>}
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {refused.length > 0 && approvals.length === 0 && (
        <Notice tone="warning">{words.unaccepted(refused.map(({ task }) => task).join(', '))}</Notice>
      )}
      {isResearch && <Findings run={run} />}
      {!isResearch && answer?.text && run.ended_at && <FinalAnswer run={run} answer={answer} />}
      <Threads run={run} />
      {answer ? <Steps run={run} answer={answer} /> : <Missing live={live} />}
    </div>
  );
}
