import { Play } from 'lucide-preact';

import type { Agent, Run } from '../../api/types';
import { useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { kept } from '../../state/kept';
import { navigate, runLink } from '../../state/route';
import { words } from '../../strings/create';
import { words as deliveryWords } from '../../strings/delivery';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Prose } from '../../ui/prose';
import { PageHeader } from '../page-header';
import { agentOptions } from './card-form';
import { Cards } from './cards';
import type { Draft } from './draft';
import { DraftChoice, DraftList, DraftText, type Form, More } from './draft-fields';
import { describeError, Editor, ModeChoice, useEditor } from './editor';
import { PlanView } from './plan';

const blank = 'task:\ntasks:\n  - id: main\n    objective:\n    allowed_paths: []\n';
const source = kept('run', blank);

/** A folder starts with no files to match. */
function groundOf(draft: Draft) {
  const workspace = draft.text(['workspace']);
  if (workspace === 'folder') return undefined;
  return { base: workspace === 'checkout' ? 'working-tree' : draft.text(['base']).trim() };
}

function RunForm({ form, agents }: { form: Form; agents: Agent[] }) {
  const key = (name: string) => ({ form, path: [name] });
  const options = (labels: Record<string, string>) =>
    Object.entries(labels).map(([value, label]) => ({ value, label }));
  const isSet = ['base', 'workspace', 'mode', 'max_parallel', 'budget'].some((name) => form.draft.has([name]));
  return (
    <>
      <DraftText {...key('task')} label={words.goal} placeholder={words.goalHint} rows={2} autofocus />
      <div class="field-row wide">
        <DraftChoice
          {...key('agent')}
          label={words.agent}
          help={words.agentHelp}
          options={agentOptions(agents, words.usualAgent)}
        />
        <DraftList {...key('verify')} label={words.checks} help={words.checksHelp} placeholder="npm test" />
      </div>
      <More summary={words.moreOfRun} open={isSet}>
        <DraftText {...key('base')} label={words.base} help={words.baseHelp} placeholder="HEAD" mono />
        <DraftChoice {...key('workspace')} label={words.workspace} options={options(words.workspaces)} unset="branch" />
        <DraftChoice {...key('mode')} label={words.mode} options={options(words.runModes)} unset="implement" />
        <DraftText {...key('max_parallel')} label={words.maxParallel} />
        <DraftText form={form} path={['budget', 'cost']} label={words.budget} />
      </More>
      <Cards form={form} agents={agents} ground={groundOf(form.draft)} />
    </>
  );
}

/** A run costs money, so Enter alone does not start one from a field. */
function submitOnlyOnPurpose(event: KeyboardEvent & { currentTarget: HTMLFormElement }) {
  if (event.key !== 'Enter' || event.isComposing || !(event.target as Element).matches('input')) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) event.currentTarget.requestSubmit();
}

export function NewRunPage() {
  const editor = useEditor(source, '/preview/run');
  const agents = useAgents();
  const { busy, error, run } = useAction();
  const start = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    void run(async (client) => {
      await editor.check(client);
      const { id } = await client.post<Run>('/runs', source.value);
      source.value = blank;
      navigate(runLink(id));
    });
  };
  const { preview, failure } = editor;
  return (
    <>
      <PageHeader title={deliveryWords.newRun}>
        <ModeChoice />
      </PageHeader>
      <form class="page new-run" onSubmit={start} onKeyDown={submitOnlyOnPurpose}>
        <div class="stack">
          <Editor editor={editor}>{(form) => <RunForm form={form} agents={agents} />}</Editor>
        </div>
        <div class="plan card stack">
          <h2>{words.plan}</h2>
          {preview?.plan && <PlanView plan={preview.plan} />}
          {preview?.error && (
            <p class="muted">
              {source.value === blank ? words.planHelp : <Prose text={words.notReady(describeError(preview.error))} />}
            </p>
          )}
          {failure && <Notice tone="bad">{failure.message}</Notice>}
          {error && editor.triedOn === source.value && <Notice tone="bad">{error}</Notice>}
          <Button submit kind="primary" icon={Play} disabled={busy}>
            {words.start}
          </Button>
        </div>
      </form>
    </>
  );
}
