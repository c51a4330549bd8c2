import { useMemo } from 'preact/hooks';

import type { ProposedCard } from '../../api/request-types';
import { common } from '../../strings/common';
import { Icon } from '../../ui/status';
import { inDependencyOrder } from '../critical-path';
import { boxAt, GraphCanvas } from '../graph-canvas';
import type { Point } from '../graph-layout';
import { roleIcons } from '../task-facts';

function drawCard({ id, title, role, member, reviews, allowed_paths: paths }: ProposedCard, place: Point) {
  const showCard = ({ currentTarget }: { currentTarget: Element }) => {
    const plan = currentTarget.closest('.graph')?.parentElement;
    const card = plan?.querySelector<HTMLElement>(`[data-card="${CSS.escape(reviews || id)}"]`);
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <button
      key={id}
      type="button"
      class="graph-task card"
      title={title}
      style={boxAt(place)}
      data-task={id}
      data-role={role}
      onClick={showCard}
    >
      <Icon of={roleIcons[role]} tone="neutral" />
      <strong class="one-line">{title || id}</strong>
      <span class="facts one-line">
        <span>{id}</span>
        <span>{(role !== 'Leader' && member) || common.role[role]}</span>
      </span>
      {role === 'Worker' && <span class="mono one-line">{paths.join(', ')}</span>}
    </button>
  );
}

/** A task in it leads to the element beside the graph that has its id as data-card. */
export function PlanGraph({ cards }: { cards: ProposedCard[] }) {
  return <GraphCanvas inPage ordered={useMemo(() => inDependencyOrder(cards), [cards])} draw={drawCard} />;
}
