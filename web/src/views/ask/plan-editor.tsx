import type { Signal } from '@preact/signals';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { parse, YAMLParseError } from 'yaml';

import { ApiError, type Client, path } from '../../api/client';
import { type AnyProposal, isResearch, type Proposal } from '../../api/request-types';
import type { DocumentError } from '../../api/review-types';
import { type Job, useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { never, useLive } from '../../state/live';
import { words } from '../../strings/ask';
import { words as createWords } from '../../strings/create';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Cards } from '../create/cards';
import { Draft } from '../create/draft';
import { DraftList, type Form } from '../create/draft-fields';
import { describeError, Editor, ModeChoice } from '../create/editor';
import { useSettled } from '../create/settled';
import { ResearchPlanForm } from '../research/plan';
import { deciding } from './decision';
import { PlanGraph } from './plan-graph';

/** A list that was emptied is gone from the draft, and the daemon would fill in the project's commands. */
const planOf = (proposal: AnyProposal, text: string) => ({
  ...(!isResearch(proposal) && { verify: [], setup: [] }),
  ...(parse(text, { schema: 'failsafe', customTags: ['null'], prettyErrors: false }) as object),
});

/** The daemon starts its message with the keys that lead to the mistake: "plan.tasks.1.verify: ...". */
function locate(failure: unknown, source: Signal<string>): DocumentError {
  if (failure instanceof YAMLParseError) {
    const line = source.value.slice(0, failure.pos[0]).split('\n').length;
    return { code: failure.code, detail: failure.message, line };
  }
  if (!(failure instanceof ApiError)) throw failure;
  const { code, message } = failure;
  const [, keys = '', detail = message] = /^plan((?:\.[^.:\s]+)*): (.*)/s.exec(message) ?? [];
  return { code, detail, line: new Draft(source).lineOf(keys.split('.').slice(1)) };
}

/** Has the daemon check the plan as it is typed. `cards` are those of the last text that it would have taken. */
function useCheck(proposal: AnyProposal, source: Signal<string>) {
  const { run_id: runId, id } = proposal;
  const cards = useRef(isResearch(proposal) ? [] : proposal.cards);
  const check = async (client: Client) => {
    const text = source.value;
    try {
      const body = { plan: planOf(proposal, text), dry_run: true };
      const checked = await client.post<Proposal>(path`/runs/${runId}/approvals/${id}/approve`, body);
      if (!isResearch(proposal)) cards.current = checked.cards;
      return { text, error: null };
    } catch (failure) {
      return { text, error: locate(failure, source) };
    }
  };
  const checked = useLive(check, never, [useSettled(source.value)]).value;
  return { cards: cards.current, error: checked?.text === source.value ? checked.error : null };
}

function PlanForm({ form, runId }: { form: Form; runId: string }) {
  return (
    <>
      <div class="field-row wide">
        <DraftList form={form} path={['setup']} label={createWords.setup} help={words.setupHelp} />
        <DraftList form={form} path={['verify']} label={createWords.checks} help={words.checksHelp} />
      </div>
      <Cards
        form={form}
        agents={useAgents()}
        ground={form.draft.text(['workspace']) === 'folder' ? undefined : { run: runId }}
        isPlan
      />
      <p class="small muted">{words.restInYaml}</p>
    </>
  );
}

interface Props {
  proposal: AnyProposal;
  /** The plan as YAML. */
  source: Signal<string>;
  discard: () => void;
}

export function PlanEditor({ proposal, source, discard }: Props) {
  const { cards, error } = useCheck(proposal, source);
  const [triedOn, setTriedOn] = useState<string>();
  const element = useRef<HTMLDivElement>(null);
  const action = useAction();
  useLayoutEffect(() => element.current?.focus({ preventScroll: true }), []);
  useLayoutEffect(() => {
    if (action.error) element.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [action.error]);

  const approve: Job = async (client) => {
    setTriedOn(source.value);
    try {
      return await deciding(proposal, 'approve', { plan: planOf(proposal, source.value) }, words.approved)(client);
    } catch (failure) {
      throw new Error(describeError(locate(failure, source)), { cause: failure });
    }
  };
  const trouble = (triedOn === source.value && action.error) || (error && createWords.notReady(describeError(error)));
  // Not a form: Enter in a field must not start the work.
  return (
    <div ref={element} class="plan-editor stack" role="group" aria-label={words.edit} tabIndex={-1}>
      {cards.length > 0 && <PlanGraph cards={cards} />}
      <ModeChoice />
      <Editor editor={{ source, error, triedOn }}>
        {(form) =>
          isResearch(proposal) ? <ResearchPlanForm form={form} /> : <PlanForm form={form} runId={proposal.run_id} />
        }
      </Editor>
      {trouble && <Notice tone={triedOn === source.value ? 'bad' : 'warning'}>{trouble}</Notice>}
      <footer class="row wrap">
        <Button onClick={discard}>{words.discard}</Button>
        <Button kind="primary" disabled={action.busy} onClick={() => void action.run(approve)}>
          {words.approveEdited}
        </Button>
      </footer>
    </div>
  );
}
