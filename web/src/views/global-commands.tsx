import { Keyboard, Languages, MessageCircle, Play, SlidersHorizontal, SunMoon } from 'lucide-preact';
import { useLayoutEffect } from 'preact/hooks';

import { goTo, useCommands } from '../state/commands';
import { language, theme } from '../state/preferences';
import { chatLink, link, runLink } from '../state/route';
import type { Workspace } from '../state/workspace';
import { words } from '../strings/shell';
import { Dialog, openDialog } from '../ui/dialog';
import { Palette, Shortcuts } from './palette';
import { languages, Preferences, themes } from './preferences';
import { pages } from './registry';

function PreferencesDialog() {
  return (
    <Dialog title={words.preferences}>
      <Preferences />
    </Dialog>
  );
}

export function openPalette() {
  openDialog(<Palette />);
}

export function openShortcuts() {
  openDialog(<Shortcuts />);
}

export function openPreferences() {
  openDialog(<PreferencesDialog />);
}

/** Moves among the things that a view has marked with data-item. */
const moveFocus = (step: number) => () => {
  const items = [...document.querySelectorAll<HTMLElement>('main [data-item]')];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  items[at < 0 ? 0 : at + step]?.focus();
};

function openPaletteOnControlK(event: KeyboardEvent) {
  if (event.key !== 'k' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  // It would take the place of a form that is being filled in.
  if (!document.querySelector('dialog form')) openPalette();
}

export function useGlobalCommands({ runs, chats }: Workspace) {
  useLayoutEffect(() => {
    addEventListener('keydown', openPaletteOnControlK);
    return () => {
      removeEventListener('keydown', openPaletteOnControlK);
    };
  }, []);
  useCommands([
    ...pages.map(({ id, label, icon, keys }) => ({ label: label(), icon, keys, run: goTo(link([id])) })),
    ...runs.map(({ id, title }) => ({ label: title, hint: id, icon: Play, run: goTo(runLink(id)) })),
    ...chats.map(({ id, title }) => ({ label: title || id, hint: id, icon: MessageCircle, run: goTo(chatLink(id)) })),
    ...themes.map((name) => ({
      label: words.useTheme(words.themes[name]),
      icon: SunMoon,
      run: () => (theme.value = name),
    })),
    ...languages.map(({ value, label }) => ({
      label,
      hint: words.language,
      icon: Languages,
      run: () => (language.value = value),
    })),
    { label: words.preferences, icon: SlidersHorizontal, run: openPreferences },
    { label: words.shortcuts, icon: Keyboard, keys: '?', run: openShortcuts },
    { label: words.search, keys: '/', keysOnly: true, run: openPalette },
    { label: words.nextItem, keys: 'j', keysOnly: true, run: moveFocus(1) },
    { label: words.previousItem, keys: 'k', keysOnly: true, run: moveFocus(-1) },
  ]);
}
