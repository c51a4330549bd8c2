import type { Signal } from '@preact/signals';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { parse } from 'yaml';

import { ApiError } from '../../api/client';
import type { Proposal } from '../../api/request-types';
import type { DocumentError } from '../../api/review-types';
import type { Role } from '../../api/types';
import { type Job, useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { words } from '../../strings/ask';
import { words as createWords } from '../../strings/create';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Cards } from '../create/cards';
import { Draft } from '../create/draft';
import { DraftList, type Form } from '../create/draft-fields';
import { Editor, ModeChoice } from '../create/editor';
import { roleIcons } from '../task-facts';
import { deciding } from './decision';
import { focusCard, PlanGraph, type SketchedCard } from './plan-graph';

function sketch(draft: Draft, index: number): SketchedCard {
  const text = (key: string) => draft.text(['tasks', index, key]).trim();
  const texts = (key: string) => draft.texts(['tasks', index, key]);
  const roles = Object.keys(roleIcons) as Role[];
  return {
    id: text('id'),
    title: text('title') || text('objective'),
    role: roles.find((role) => role.toLowerCase() === text('role').toLowerCase()) ?? 'Worker',
    member: text('member'),
    dependencies: [...new Set(texts('dependencies'))],
    allowed_paths: texts('allowed_paths'),
  };
}

/** The daemon starts its message with the keys that lead to the mistake: "plan.tasks.1.verify: ...". */
function locate({ code, message }: ApiError, draft: Draft): DocumentError {
  const [, keys, detail = message] = /^plan((?:\.[^.:\s]+)+): (.*)/s.exec(message) ?? [];
  return { code, detail, line: keys ? draft.lineOf(keys.slice(1).split('.')) : 0 };
}

function PlanForm({ form, proposal }: { form: Form; proposal: Proposal }) {
  const { draft } = form;
  const element = useRef<HTMLDivElement>(null);
  const cards = Array.from({ length: draft.count(['tasks']) }, (_, index) => sketch(draft, index));
  return (
    <div ref={element} class="stack">
      {cards.length > 0 && (
        <PlanGraph
          cards={cards}
          show={(id) => {
            focusCard(element.current, id);
          }}
        />
      )}
      <div class="field-row wide">
        <DraftList form={form} path={['setup']} label={createWords.setup} help={words.setupHelp} />
        <DraftList form={form} path={['verify']} label={createWords.checks} help={words.checksHelp} />
      </div>
      <Cards
        form={form}
        agents={useAgents()}
        ground={draft.text(['workspace']) === 'folder' ? undefined : { run: proposal.run_id }}
        isPlan
      />
      <p class="small muted">{words.restInYaml}</p>
    </div>
  );
}

/** `source` is the plan as YAML, and is emptied when the edits are discarded. */
export function PlanEditor({ proposal, source }: { proposal: Proposal; source: Signal<string | null> }) {
  const text = source as Signal<string>;
  const [refusal, setRefusal] = useState<{ text: string; error: DocumentError }>();
  const element = useRef<HTMLFormElement>(null);
  const { busy, error, run } = useAction();
  useLayoutEffect(() => element.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [refusal]);

  const approve: Job = async (client) => {
    const sent = text.value;
    const plan: unknown = parse(sent, { schema: 'failsafe', customTags: ['null'] });
    // Without a plan, the daemon would approve the one that was proposed.
    if (!plan || typeof plan !== 'object') throw new Error(words.notPlan);
    try {
      // A list that was emptied is gone from the draft, and the daemon would fill in the project's commands.
      return await deciding(proposal, 'approve', { plan: { verify: [], setup: [], ...plan } }, words.approved)(client);
    } catch (failure) {
      if (!(failure instanceof ApiError)) throw failure;
      const located = locate(failure, new Draft(text));
      setRefusal({ text: sent, error: located });
      throw new Error(located.detail, { cause: failure });
    }
  };
  const editor = { source: text, error: refusal?.text === text.value ? refusal.error : null, triedOn: refusal?.text };
  // Only the button approves: Enter in a field must not start the work.
  return (
    <form
      ref={element}
      class="stack"
      aria-label={words.edit}
      onSubmit={(event) => {
        event.preventDefault();
      }}
    >
      <ModeChoice />
      <Editor editor={editor}>{(form) => <PlanForm form={form} proposal={proposal} />}</Editor>
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        <Button onClick={() => (source.value = null)}>{words.discard}</Button>
        <Button kind="primary" disabled={busy} onClick={() => void run(approve)}>
          {words.approveEdited}
        </Button>
      </footer>
    </form>
  );
}
