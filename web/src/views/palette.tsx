import { Search, Sparkles } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { type Command, currentCommands } from '../state/commands';
import { words as askWords } from '../strings/ask';
import { words } from '../strings/shell';
import { Keys } from '../ui/button';
import { closeDialog, Dialog, Modal } from '../ui/dialog';
import { Icon } from '../ui/status';
import { startRequest } from './ask/draft';

const mostShown = 50;
const steps: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

/** Those that hold every word, with the ones that start as the query does in front. */
function matching(commands: Command[], query: string) {
  const wanted = query.toLowerCase().trim();
  const terms = wanted.split(/\s+/);
  const found = commands.filter(({ label, hint = '' }) => {
    const text = `${label} ${hint}`.toLowerCase();
    return terms.every((term) => text.includes(term));
  });
  const rank = ({ label, hint }: Command) =>
    hint?.toLowerCase() === wanted ? 0 : label.toLowerCase().startsWith(wanted) ? 1 : 2;
  return found.sort((left, right) => rank(left) - rank(right)).slice(0, mostShown);
}

function choose(command: Command | undefined) {
  if (!command) return;
  closeDialog();
  // After the palette has gone and given the focus back, which the command may want to move.
  queueMicrotask(command.run);
}

interface ChooserProps {
  title: string;
  hint: string;
  commands: Command[];
  /** A last choice, made from what was typed. */
  typed?: (query: string) => Command;
  /** Below the list. */
  children?: ComponentChildren;
}

/** A list that narrows as the person types. */
export function Chooser({ title, hint, commands, typed, children }: ChooserProps) {
  const [query, setQuery] = useState('');
  const [chosen, setChosen] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  const shown = useMemo(
    () => [...matching(commands, query), ...(typed && query.trim() ? [typed(query.trim())] : [])],
    [commands, query],
  );
  useLayoutEffect(() => list.current?.children[chosen]?.scrollIntoView({ block: 'nearest' }), [chosen, query]);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = steps[event.key];
    if (event.isComposing || (!step && event.key !== 'Enter')) return;
    event.preventDefault();
    if (step) setChosen((chosen + step + shown.length) % Math.max(shown.length, 1));
    else choose(shown[chosen]);
  };
  return (
    <Modal title={title} kind="palette" light>
      <div class="row">
        <Icon of={Search} tone="neutral" />
        <input
          type="text"
          role="combobox"
          aria-label={title}
          aria-expanded
          aria-controls="palette-options"
          aria-activedescendant={shown.length ? `palette-${chosen}` : undefined}
          placeholder={hint}
          autocomplete="off"
          value={query}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            setChosen(0);
          }}
        />
      </div>
      <ul ref={list} id="palette-options" role="listbox" aria-label={title} hidden={!shown.length}>
        {shown.map((command, index) => (
          <li
            id={`palette-${index}`}
            class="option"
            role="option"
            aria-selected={index === chosen}
            onPointerMove={() => {
              setChosen(index);
            }}
            onClick={() => {
              choose(command);
            }}
          >
            {command.icon && <Icon of={command.icon} />}
            <span class="grow one-line">{command.label}</span>
            {command.hint && <span class="muted small one-line">{command.hint}</span>}
            {command.keys && <Keys keys={command.keys} />}
          </li>
        ))}
      </ul>
      {!shown.length && <p class="muted">{words.noMatch}</p>}
      {children}
    </Modal>
  );
}

export function Palette() {
  const commands = useMemo(() => currentCommands().filter((command) => !command.keysOnly), []);
  const asking = (text: string) => ({
    label: askWords.askThis(text),
    icon: Sparkles,
    run: () => {
      startRequest(text);
    },
  });
  return <Chooser title={words.palette} hint={words.paletteHint} commands={commands} typed={asking} />;
}

export const paletteKeys = navigator.userAgent.includes('Mac') ? '⌘ K' : 'Ctrl K';

export function Shortcuts() {
  const bound = currentCommands().filter((command) => command.keys);
  const inForce = bound.filter((command) => bound.find(({ keys }) => keys === command.keys) === command);
  return (
    <Dialog title={words.shortcuts}>
      <ul class="shortcuts">
        {[{ label: words.palette, keys: paletteKeys }, ...inForce].map(({ label, keys = '' }) => (
          <li class="row">
            <span class="grow">{label}</span>
            <span class="unseen">{keys}</span>
            <Keys keys={keys} />
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
