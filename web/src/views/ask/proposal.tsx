import type { Signal } from '@preact/signals';
import { Check, MessageSquare, Pencil } from 'lucide-preact';
import { stringify } from 'yaml';

import { type AnyProposal, isResearch } from '../../api/request-types';
import { useAction } from '../../state/action';
import { words } from '../../strings/ask';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { TextField } from '../../ui/fields';
import { cancelling, deciding, keptFor } from './decision';
import { PlanDetails } from './plan-details';
import { PlanEditor } from './plan-editor';

function Choices({ proposal, edit }: { proposal: AnyProposal; edit: () => void }) {
  const feedback = keptFor(proposal, 'feedback', '');
  const note = feedback.value.trim();
  const { busy, error, run } = useAction();
  const sendFeedback = (event: Event) => {
    event.preventDefault();
    if (note && !busy) void run(deciding(proposal, 'deny', { note }, words.feedbackSent));
  };
  const approve = () =>
    void run((client) => {
      if (note) throw new Error(words.feedbackUnsent);
      return deciding(proposal, 'approve', {}, words.approved)(client);
    });
  return (
    <form class="stack" onSubmit={sendFeedback}>
      <TextField
        bare
        label={words.feedback}
        placeholder={words.feedbackHint}
        rows={2}
        value={feedback.value}
        onChange={(text) => (feedback.value = text)}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        <Button kind="ghost" onClick={cancelling(proposal)}>
          {words.cancelRequest}
        </Button>
        <Button icon={Pencil} onClick={edit}>
          {words.edit}
        </Button>
        <Button submit kind={note ? 'primary' : 'plain'} icon={MessageSquare} disabled={busy || !note}>
          {words.sendFeedback}
        </Button>
        <Button kind={note ? 'plain' : 'primary'} icon={Check} disabled={busy} onClick={approve}>
          {words.approve}
        </Button>
      </footer>
    </form>
  );
}

export function ProposalForm({ proposal }: { proposal: AnyProposal }) {
  const source = keptFor<string | null>(proposal, 'plan', null);
  const edit = () => (source.value = stringify(proposal.plan, { lineWidth: 0 }));
  const tasks = isResearch(proposal) ? proposal.plan.tasks : proposal.cards.filter(({ role }) => role !== 'Leader');
  return (
    <>
      <div>
        <h2>{words.planTitle(tasks.length)}</h2>
        {!isResearch(proposal) && <p>{proposal.plan.reason}</p>}
        <p class="muted">{words.planHelp}</p>
      </div>
      {source.value === null ? (
        <>
          <PlanDetails proposal={proposal} />
          <Choices proposal={proposal} edit={edit} />
        </>
      ) : (
        <PlanEditor proposal={proposal} source={source as Signal<string>} discard={() => (source.value = null)} />
      )}
    </>
  );
}
