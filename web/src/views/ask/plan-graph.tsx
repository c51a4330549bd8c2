import { useMemo } from 'preact/hooks';

import type { ProposedCard } from '../../api/request-types';
import { common } from '../../strings/common';
import { Icon } from '../../ui/status';
import { inDependencyOrder } from '../critical-path';
import { boxAt, GraphCanvas } from '../graph-canvas';
import type { Point } from '../graph-layout';
import { roleIcons, titleOf } from '../task-facts';

/** Each review follows its Worker, and would double the graph's width without telling anything. */
export function withoutReviews(cards: ProposedCard[]) {
  const reviews = new Set(cards.filter((card) => card.reviews).map(({ id }) => id));
  return cards
    .filter(({ id }) => !reviews.has(id))
    .map((card) => ({ ...card, dependencies: card.dependencies.filter((id) => !reviews.has(id)) }));
}

function drawCard(card: ProposedCard, place: Point) {
  const { id, title, role, member, allowed_paths: paths } = card;
  const showCard = ({ currentTarget }: { currentTarget: Element }) => {
    const plan = currentTarget.closest('.graph')?.parentElement;
    const details = plan?.querySelector<HTMLElement>(`[data-card="${CSS.escape(id)}"]`);
    details?.focus({ preventScroll: true });
    details?.scrollIntoView({ block: 'nearest' });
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
      <strong class="one-line">{titleOf(card) || id}</strong>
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
  return (
    <GraphCanvas inPage ordered={useMemo(() => inDependencyOrder(withoutReviews(cards)), [cards])} draw={drawCard} />
  );
}
