// The `tasks` of a run file or of a proposed plan, as a form.
import { Plus, Trash } from 'lucide-preact';

import type { Agent } from '../../api/types';
import { words } from '../../strings/create';
import { words as deliveryWords } from '../../strings/delivery';
import { Section } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { CardForm } from './card-form';
import type { Draft } from './draft';
import { DraftList, type Form } from './draft-fields';
import type { Ground } from './scope-preview';

function addCard(draft: Draft) {
  const taken = Array.from({ length: draft.count(['tasks']) }, (_, index) => draft.text(['tasks', index, 'id']));
  let number = taken.length + 1;
  while (taken.includes(`task-${number}`)) number++;
  draft.edit((document) => {
    document.delete('modules');
    document.setIn(['tasks', taken.length], document.createNode({ id: `task-${number}` }));
  });
}

interface Props {
  form: Form;
  agents: Agent[];
  ground: Ground | undefined;
  isPlan?: boolean;
}

export function Cards({ form, agents, ground, isPlan }: Props) {
  const { draft } = form;
  const count = draft.count(['tasks']);
  const remove = (index: number) => () => {
    draft.edit((document) => document.deleteIn(count > 1 ? ['tasks', index] : ['tasks']));
  };
  return (
    <Section title={words.tasks}>
      {Array.from({ length: count }, (_, index) => (
        <fieldset
          key={`${index} of ${count}`}
          class="card card-form stack"
          aria-label={words.taskNumber(index + 1)}
          data-card={draft.text(['tasks', index, 'id']).trim()}
          tabIndex={-1}
        >
          <CardForm form={form} at={['tasks', index]} agents={agents} ground={ground} isPlan={isPlan} />
          <Button kind="ghost" icon={Trash} label={words.removeTask} onClick={remove(index)} />
        </fieldset>
      ))}
      {count === 0 && !isPlan && (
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
