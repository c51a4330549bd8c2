import './entries.css';

import type { ComponentChildren } from 'preact';

interface Props {
  id: string;
  title: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A line in a list of the class "card entries". */
export function Entry({ id, title, actions, children }: Props) {
  return (
    <li class="entry" data-entry={id}>
      <div>
        <h3 class="row wrap">{title}</h3>
        {children}
      </div>
      <div class="row">{actions}</div>
    </li>
  );
}
