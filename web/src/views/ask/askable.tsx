import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import type { Quote } from '../../api/types';
import { present, useCommands } from '../../state/commands';
import { words } from '../../strings/ask';
import { CommandButton } from '../../ui/button';
import type { RunProps } from '../registry';
import { followUpActions } from './follow-ups';

/** Where in a run's result a text stands. With neither key, in its answer. */
export type Source = Omit<Quote, 'text'>;

interface Selected {
  text: string;
  /** In the window, where the selection ends. */
  x: number;
  y: number;
}

/** The part of the selection that lies in `element`, if it starts there. A triple click ends just past the text. */
function selectedIn(element: HTMLElement): Selected | undefined {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || !element.contains(selection.anchorNode)) return undefined;
  const range = selection.getRangeAt(0).cloneRange();
  const isWithin = element.contains(range.commonAncestorContainer);
  if (!element.contains(range.startContainer)) range.setStart(element, 0);
  if (!element.contains(range.endContainer)) range.setEnd(element, element.childNodes.length);
  // Only the selection's own text has the line breaks between paragraphs.
  const text = (isWithin ? selection : range).toString().trim();
  const last = [...range.getClientRects()].findLast(({ width }) => width > 0);
  return text && last ? { text, x: last.left, y: last.bottom } : undefined;
}

function Offer({ run, source, selected: { text, x, y } }: RunProps & { source: Source; selected: Selected }) {
  const commands = present(Object.values(followUpActions(run, { ...source, text })));
  useCommands(commands);
  if (commands.length === 0) return null;
  return (
    <div
      class="selection-offer card"
      role="group"
      aria-label={words.selection}
      style={{ '--x': `${x}px`, '--y': `${y}px` }}
      onMouseDown={(event) => {
        event.preventDefault(); // It would end the selection before the click.
      }}
    >
      {commands.map((command) => (
        <CommandButton command={command} kind="ghost" />
      ))}
    </div>
  );
}

/** Offers a thread or an iteration about whatever text is selected in its children. It takes no room of its own. */
export function Askable({ run, source, children }: RunProps & { source: Source; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState<Selected>();
  useLayoutEffect(() => {
    const stop = new AbortController();
    const look = () => {
      setSelected(element.current ? selectedIn(element.current) : undefined);
    };
    for (const type of ['selectionchange', 'scroll', 'resize'])
      addEventListener(type, look, { capture: true, signal: stop.signal });
    return () => {
      stop.abort();
    };
  }, []);
  return (
    <>
      <div ref={element} class="askable">
        {children}
      </div>
      {selected && <Offer run={run} source={source} selected={selected} />}
    </>
  );
}
