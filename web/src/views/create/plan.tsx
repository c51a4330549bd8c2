// What a run file comes to.
import { useState } from 'preact/hooks';

import type { Plan, PlannedCard } from '../../api/review-types';
import { common } from '../../strings/common';
import { words } from '../../strings/create';
import { Notice, Properties } from '../../ui/blocks';
import { Icon } from '../../ui/status';
import { roleIcons } from '../task-facts';
import { ScopePreview } from './scope-preview';

const mostCardsShown = 50;

function CardLine({ card, base }: { card: PlannedCard; base: string }) {
  const [open, setOpen] = useState(false);
  return (
    <details
      onToggle={(event) => {
        setOpen(event.currentTarget.open);
      }}
    >
      <summary class="plan-card">
        <Icon of={roleIcons[card.role]} tone="neutral" />
        <span class="grow">
          <strong>{card.title}</strong>
          <span class="facts">
            <span>{common.role[card.role]}</span>
            <span>{card.command ? words.command : card.agent || common.outsideAgent}</span>
            {card.dependencies.length > 0 && <span>{words.after(card.dependencies.join(', '))}</span>}
            <span>
              <span class="link">{card.allowed_paths.join(', ')}</span>
            </span>
          </span>
        </span>
      </summary>
      {open && <ScopePreview allowed={card.allowed_paths} blocked={card.forbidden_paths} ground={{ base }} />}
    </details>
  );
}

export function PlanView({ plan }: { plan: Plan }) {
  const { verify, setup } = plan.settings;
  const commands = (list: string[]) => list.map((command) => <p class="mono">{command}</p>);
  return (
    <>
      {plan.obstacles.map((text) => (
        <Notice tone="bad">{text}</Notice>
      ))}
      {plan.warnings.map((text) => (
        <Notice tone="warning">{text}</Notice>
      ))}
      <div>
        {plan.tasks.slice(0, mostCardsShown).map((card) => (
          <CardLine key={card.id} card={card} base={plan.from_working_tree ? 'working-tree' : plan.base} />
        ))}
        {plan.tasks.length > mostCardsShown && <p class="muted">{words.more(plan.tasks.length - mostCardsShown)}</p>}
      </div>
      <Properties
        items={[
          [words.base, <span class="mono">{plan.from_working_tree ? 'working-tree' : plan.base.slice(0, 10)}</span>],
          [words.setup, setup.length > 0 && commands(setup)],
          [words.checks, verify.length > 0 ? commands(verify) : <span class="tone-warning">{words.noChecks}</span>],
        ]}
      />
    </>
  );
}
