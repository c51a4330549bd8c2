import { type Client, path } from '../../api/client';
import type { Task } from '../../api/types';
import { useAgents } from '../../state/agents';
import { kept } from '../../state/kept';
import { words } from '../../strings/create';
import { words as deliveryWords } from '../../strings/delivery';
import { FormDialog } from '../../ui/dialog';
import { CardForm } from './card-form';
import { Editor, isYaml, ModeChoice, useEditor } from './editor';
import { ScopePreview } from './scope-preview';

const blank = 'id:\nobjective:\nallowed_paths: []\n';
const source = kept('card', blank);

export function NewCardDialog({ runId }: { runId: string }) {
  const editor = useEditor(source, '/preview/card', { run: runId });
  const agents = useAgents();
  const card = editor.preview?.card;
  const add = async (client: Client) => {
    await editor.check(client);
    const { id } = await client.post<Task>(path`/runs/${runId}/tasks`, source.value);
    source.value = blank;
    return words.added(id);
  };
  return (
    <FormDialog wide title={deliveryWords.addTask} submit={words.add} onSubmit={add}>
      <ModeChoice />
      <Editor editor={editor}>
        {(form) => <CardForm form={form} at={[]} agents={agents} ground={{ run: runId }} />}
      </Editor>
      {isYaml() && card && (
        <ScopePreview allowed={card.allowed_paths} blocked={card.forbidden_paths} ground={{ run: runId }} />
      )}
    </FormDialog>
  );
}
