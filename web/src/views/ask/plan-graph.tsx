import { useMemo } from 'preact/hooks';

import type { ProposedCard } from '../../api/request-types';
import { words } from '../../strings/ask';
import { common } from '../../strings/common';
import { Icon } from '../../ui/status';
import { inDependencyOrder } from '../critical-path';
import { boxAt, GraphCanvas } from '../graph-canvas';
import { roleIcons } from '../task-facts';

export type SketchedCard = Pick<ProposedCard, 'id' | 'title' | 'role' | 'member' | 'dependencies' | 'allowed_paths'>;

/** `show` leads from a task in the graph to its card. */
export function PlanGraph({ cards, show }: { cards: SketchedCard[]; show: (id: string) => void }) {
  const ordered = useMemo(() => inDependencyOrder(cards), [cards]);
  if (new Set(ordered.map(({ id }) => id)).size < cards.length) return <p class="muted">{words.noGraph}</p>;
  return (
    <GraphCanvas
      inPage
      ordered={ordered}
      draw={(card, place) => (
        <button
          key={card.id}
          type="button"
          class="graph-task card"
          title={card.title}
          style={boxAt(place)}
          data-task={card.id}
          data-role={card.role}
          onClick={() => {
            show(card.id);
          }}
        >
          <Icon of={roleIcons[card.role]} tone="neutral" />
          <strong class="one-line">{card.title || card.id}</strong>
          <span class="facts one-line">
            <span>{card.id}</span>
            <span>{card.member || common.role[card.role]}</span>
          </span>
          {card.role === 'Worker' && <span class="mono one-line">{card.allowed_paths.join(', ')}</span>}
        </button>
      )}
    />
  );
}

/** For `show`. The cards below the graph are marked with data-card. */
export function focusCard(within: HTMLElement | null, id: string) {
  const card = within?.querySelector<HTMLElement>(`[data-card="${CSS.escape(id)}"]`);
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: 'nearest' });
}
