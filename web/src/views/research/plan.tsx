// A research plan, to read and as a form.
import './research.css';

import { Plus, Trash } from 'lucide-preact';

import type { ResearchPlan } from '../../api/research-types';
import { words as createWords } from '../../strings/create';
import { words as deliveryWords } from '../../strings/delivery';
import { words } from '../../strings/research';
import { Properties } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { revealLines } from '../../ui/revealed';
import { Icon } from '../../ui/status';
import { DraftList, DraftText, type Form } from '../create/draft-fields';
import { roleIcons } from '../task-facts';

export function ResearchPlanDetails({ plan }: { plan: ResearchPlan }) {
  return (
    <div class="plan-details stack">
      <Properties
        items={[
          [words.goal, revealLines(plan.goal)],
          [words.criteria, plan.completion_criteria && revealLines(plan.completion_criteria)],
          [words.sources, plan.sources.join(', ')],
        ]}
      />
      <ul>
        {plan.tasks.map(({ id, objective, queries, sources }) => (
          <li key={id} class="proposed-card" data-card={id}>
            <Icon of={roleIcons.Researcher} tone="neutral" />
            <h3>{revealLines(objective)}</h3>
            <p class="row wrap">
              {queries.map((query) => (
                <code>{revealLines(query)}</code>
              ))}
            </p>
            <p class="facts">
              <span>{id}</span>
              <span>{sources.join(', ')}</span>
            </p>
          </li>
        ))}
      </ul>
      <p class="small muted">{words.planHelp}</p>
    </div>
  );
}

export function ResearchPlanForm({ form }: { form: Form }) {
  const { draft } = form;
  const count = draft.count(['tasks']);
  const add = () => {
    draft.edit((document) => {
      document.setIn(['tasks', count], document.createNode({}));
    });
  };
  const remove = (index: number) => () => {
    draft.edit((document) => document.deleteIn(['tasks', index]));
  };
  return (
    <>
      <DraftText form={form} path={['goal']} label={words.goal} rows={2} />
      <DraftText form={form} path={['completion_criteria']} label={words.criteria} rows={2} />
      {Array.from({ length: count }, (_, index) => (
        <fieldset
          key={`${index} of ${count}`}
          class="card card-form stack"
          aria-label={createWords.taskNumber(index + 1)}
        >
          <DraftText form={form} path={['tasks', index, 'objective']} label={words.objective} rows={2} />
          <div class="field-row wide">
            <DraftList form={form} path={['tasks', index, 'queries']} label={words.queries} help={words.oneALine} />
            <DraftList form={form} path={['tasks', index, 'sources']} label={words.sources} help={words.oneALine} />
          </div>
          <Button kind="ghost" icon={Trash} label={createWords.removeTask} onClick={remove(index)} />
        </fieldset>
      ))}
      <div>
        <Button icon={Plus} onClick={add}>
          {deliveryWords.addTask}
        </Button>
      </div>
    </>
  );
}
