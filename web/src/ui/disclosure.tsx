import './disclosure.css';

import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { Icon } from './status';

interface Props {
  id: string;
  summary: ComponentChildren;
  openAtFirst?: boolean;
  /** Drawn only while it is open. */
  children: () => ComponentChildren;
}

/** A line in a list of the class "card disclosures", which opens to its details. */
export function Disclosure({ id, summary, openAtFirst = false, children }: Props) {
  const [isOpen, setIsOpen] = useState(openAtFirst);
  return (
    <details
      class="disclosure"
      data-entry={id}
      open={isOpen}
      onToggle={(event) => {
        setIsOpen(event.currentTarget.open);
      }}
    >
      <summary class="row" data-item>
        <Icon of={isOpen ? ChevronDown : ChevronRight} tone="neutral" />
        {summary}
      </summary>
      {isOpen && <div class="stack">{children()}</div>}
    </details>
  );
}
