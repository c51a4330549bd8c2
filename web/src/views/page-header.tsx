import { signal } from '@preact/signals';
import { ChevronRight, Menu } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';

import { useTitle } from '../state/title';
import { Workspace } from '../state/workspace';
import { words } from '../strings/shell';
import { Button } from '../ui/button';
import { Icon } from '../ui/status';

/** On a phone the sidebar covers the page, and only when asked for. */
export const sidebarOpen = signal(false);

interface Props {
  title: string;
  /** The page that this one belongs to. */
  parent?: { label: string; href: string };
  /** Beside the title. */
  badge?: ComponentChildren;
  /** Buttons. */
  children?: ComponentChildren;
}

export function PageHeader({ title, parent, badge, children }: Props) {
  useTitle(title);
  return (
    <header class="page-header">
      <span class="page-menu phone-only" data-waiting={!!useContext(Workspace).approvals.value?.length}>
        <Button kind="ghost" icon={Menu} label={words.navigation} onClick={() => (sidebarOpen.value = true)} />
      </span>
      <div class="row grow">
        {parent && (
          <a class="page-parent row muted" href={parent.href} title={parent.label} aria-label={parent.label}>
            <span class="one-line">{parent.label}</span>
            <Icon of={ChevronRight} />
          </a>
        )}
        <h1 class="one-line" title={title}>
          {title}
        </h1>
        {badge}
      </div>
      {children}
    </header>
  );
}
