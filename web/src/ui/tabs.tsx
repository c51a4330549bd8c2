import type { LucideIcon } from 'lucide-preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { goTo, useCommands } from '../state/commands';
import { Icon } from './status';

export interface Tab {
  id: string;
  label: string;
  icon: LucideIcon;
  href: string;
  count?: number;
}

interface Props {
  label: string;
  tabs: Tab[];
  current: string;
  /** For tabs that the palette has already. */
  keysOnly?: boolean;
}

/** A page's views. Each is a link, and the keys 1 to 9 lead to them. */
export function Tabs({ label, tabs, current, keysOnly }: Props) {
  const bar = useRef<HTMLElement>(null);
  useCommands(
    tabs.map(({ label, icon, href }, index) => ({
      label,
      icon,
      keys: index < 9 ? String(index + 1) : undefined,
      keysOnly,
      run: goTo(href),
    })),
  );
  useLayoutEffect(() => {
    const link = bar.current?.querySelector<HTMLElement>('[aria-current]');
    if (link) bar.current?.scrollTo({ left: link.offsetLeft - (bar.current.clientWidth - link.clientWidth) / 2 });
  }, [current]);
  return (
    <nav ref={bar} class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.id} href={tab.href} aria-current={tab.id === current ? 'page' : undefined}>
          <Icon of={tab.icon} />
          {tab.label}
          {!!tab.count && <span class="count">{tab.count}</span>}
        </a>
      ))}
    </nav>
  );
}
