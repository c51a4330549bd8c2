// What the command palette offers and the keyboard does. A view adds its commands for as long as it is shown.
import type { LucideIcon } from 'lucide-preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import { navigate } from './route';

export interface Command {
  label: string;
  icon?: LucideIcon;
  /** One key, or two in a row: "c", "g i". */
  keys?: string;
  /** Shown beside the label in the palette, and searched too. */
  hint?: string;
  /** Leaves it out of the palette. */
  keysOnly?: boolean;
  danger?: boolean;
  run: () => void;
}

/** Falsy entries are passed over, so that a list can hold conditions. */
export type Commands = (Command | false | null | undefined)[];

const sources = new Set<{ order: number; commands: Commands }>();
let lastOrder = 0;

export const present = (commands: Commands) => commands.filter((command) => !!command);

/** The innermost view's come first, and so its keys win. */
export const currentCommands = () =>
  [...sources].sort((a, b) => b.order - a.order).flatMap(({ commands }) => present(commands));

/** A command's `run` that follows a link. */
export const goTo = (address: string) => () => {
  navigate(address);
};

export function useCommands(commands: Commands) {
  const [source] = useState(() => ({ order: ++lastOrder, commands }));
  source.commands = commands;
  useLayoutEffect(() => {
    sources.add(source);
    return () => {
      sources.delete(source);
    };
  }, []);
}

function isTakenByPage(event: KeyboardEvent) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return true;
  const typing = 'input:not([type=checkbox], [type=radio]), textarea, select, dialog, [role=menu]';
  return event.target instanceof Element && event.target.closest(typing) !== null;
}

export function startShortcuts() {
  let prefix = '';
  addEventListener('keydown', (event) => {
    if (isTakenByPage(event) || event.key === 'Shift') return;
    const keys = prefix + event.key;
    const commands = currentCommands();
    const command = commands.find((candidate) => candidate.keys === keys);
    prefix = !command && commands.some((candidate) => candidate.keys?.startsWith(`${keys} `)) ? `${keys} ` : '';
    if (!command) return;
    event.preventDefault();
    command.run();
  });
}
