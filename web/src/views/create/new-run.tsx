import { Play, Plus, Trash } from 'lucide-preact';

import type { Agent, Run } from '../../api/types';
import { useAction } from '../../state/action';
import { useAgents } from '../../state/agents';
import { kept } from '../../state/kept';
import { navigate, runLink } from '../../state/route';
import { words } from '../../strings/create';
import { words as deliveryWords } from '../../strings/delivery';
import { Notice, Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Prose } from '../../ui/prose';
import { PageHeader } from '../page-header';
import { agentOptions, CardForm } from './card-form';
import type { Draft } from './draft';
import { DraftChoice, DraftList, DraftText, type Form, More } from './draft-fields';
import { describeError, Editor, ModeChoice, useEditor } from './editor';
import { PlanView } from './plan';

const blank = 'task:\ntasks:\n  - id: main\n    objective:\n    allowed_paths: []\n';
const source = kept('run', blank);

function addCard(draft: Draft) {
  const taken = Array.from({ length: draft.count(['tasks']) }, (_, index) => draft.text(['tasks', index, 'id']));
  let number = taken.length + 1;
  while (taken.includes(`task-${number}`)) number++;
  draft.edit((document) => {
    document.delete('modules');
    document.setIn(['tasks', taken.length], document.createNode({ id: `task-${number}` }));
  });
}

function Cards({ form, agents }: { form: Form; agents: Agent[] }) {
  const { draft } = form;
  const count = draft.count(['tasks']);
  const base = draft.text(['workspace']) === 'checkout' ? 'working-tree' : draft.text(['base']).trim();
  const remove = (index: number) => () => {
    draft.edit((document) => document.deleteIn(count > 1 ? ['tasks', index] : ['tasks']));
  };
  return (
    <Section title={words.tasks}>
      {Array.from({ length: count }, (_, index) => (
        <fieldset key={`${index} of ${count}`} class="card card-form stack" aria-label={words.taskNumber(index + 1)}>
          <CardForm form={form} at={['tasks', index]} agents={agents} ground={{ base }} />
          <Button kind="ghost" icon={Trash} label={words.removeTask} onClick={remove(index)} />
        </fieldset>
      ))}
      {count === 0 && (
        <DraftList form={form} path={['modules']} label={words.modules} help={words.modulesHelp} placeholder="api" />
      )}
      <div>
        <Button
          icon={Plus}
          onClick={() => {
            addCard(draft);
          }}
        >
          {deliveryWords.addTask}
        </Button>
      </div>
    </Section>
  );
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
      <Cards form={form} agents={agents} />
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
