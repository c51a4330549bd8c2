import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { ComponentChildren, RefObject } from 'preact';
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';

export type ListHandle = Virtualizer<HTMLDivElement, HTMLDivElement>;

interface Props<Item> {
  label: string;
  items: Item[];
  /** A row's likely height in pixels. Each is measured once it is drawn. */
  estimate: number;
  /** Lets a row keep its state and height when others come and go. */
  keyOf?: (item: Item) => string | number;
  /** Starts at the end, and stays there as rows are added until the person scrolls away. */
  follow?: boolean;
  /** For `scrollToIndex`. */
  handle?: RefObject<ListHandle | null>;
  class?: string;
  children: (item: Item, index: number) => ComponentChildren;
}

/** A scrolling list that draws only the rows in sight. It takes the height that its parent has left. */
export function VirtualList<Item>({ label, items, estimate, keyOf, follow, handle, children, ...rest }: Props<Item>) {
  const frame = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const options = {
    count: items.length,
    overscan: 6,
    anchorTo: follow ? ('end' as const) : ('start' as const),
    followOnAppend: follow,
    scrollEndThreshold: 40,
    getItemKey: useCallback((index: number) => keyOf?.(items[index] as Item) ?? index, [items]),
    estimateSize: () => estimate,
    getScrollElement: () => frame.current,
    onChange: () => {
      redraw({});
    },
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
  };
  const [list] = useState<ListHandle>(() => new Virtualizer(options));
  list.setOptions(options);
  if (handle) handle.current = list;
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => {
    list._willUpdate();
  });
  useLayoutEffect(() => {
    if (follow) list.scrollToEnd();
  }, [follow]);

  // The browser's own jump falls short, since rows are measured on the way.
  const jumpToEnd = (event: KeyboardEvent) => {
    if (event.key !== 'End' || (event.target as Element).matches('input, textarea, select')) return;
    event.preventDefault();
    list.scrollToEnd();
  };
  const rows = list.getVirtualItems();
  return (
    <div
      ref={frame}
      class={`virtual-list ${rest.class ?? ''}`}
      role="group"
      aria-label={label}
      tabIndex={0}
      onKeyDown={jumpToEnd}
    >
      <div style={{ height: `${list.getTotalSize()}px`, paddingTop: `${rows[0]?.start ?? 0}px` }}>
        {rows.map(({ key, index }) => (
          <div key={key} data-index={index} ref={list.measureElement}>
            {children(items[index] as Item, index)}
          </div>
        ))}
      </div>
    </div>
  );
}
