import { Ellipsis, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';

import { type Commands, present } from '../state/commands';
import { common } from '../strings/common';
import { Keys } from './button';
import { Icon } from './status';

const steps: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

/** Opens towards the middle of the window, so that it fits. */
function placeBeside(button: DOMRect) {
  const [low, far] = [button.top > innerHeight / 2, button.left > innerWidth / 2];
  return {
    [low ? 'bottom' : 'top']: `${(low ? innerHeight - button.top : button.bottom) + 4}px`,
    [far ? 'right' : 'left']: `${far ? innerWidth - button.right : button.left}px`,
  };
}

interface Props {
  items: Commands;
  label?: string;
  icon?: LucideIcon;
  children?: ComponentChildren;
}

export function Menu({ items, label = common.more, icon = Ellipsis, children }: Props) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [place, setPlace] = useState({});
  const moveFocus = (event: KeyboardEvent) => {
    if (event.key === 'Tab') list.current?.hidePopover();
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    const buttons = [...(list.current?.querySelectorAll('button') ?? [])];
    buttons.at((buttons.findIndex((button) => button === event.target) + step) % buttons.length)?.focus();
  };
  return (
    <>
      <button
        type="button"
        class={children ? 'button plain' : 'button ghost icon-only'}
        title={label}
        aria-label={children ? undefined : label}
        aria-haspopup="menu"
        popovertarget={id}
        onClick={(event) => {
          setPlace(placeBeside(event.currentTarget.getBoundingClientRect()));
        }}
      >
        <Icon of={icon} />
        {children}
      </button>
      <div
        ref={list}
        id={id}
        popover="auto"
        class="menu"
        role="menu"
        aria-label={label}
        style={place}
        onKeyDown={moveFocus}
      >
        {present(items).map((item, index) => (
          <button
            key={item.label}
            type="button"
            role="menuitem"
            class={item.danger ? 'option tone-bad' : 'option'}
            autofocus={index === 0}
            onClick={() => {
              list.current?.hidePopover();
              item.run();
            }}
          >
            {item.icon && <Icon of={item.icon} />}
            <span class="grow">{item.label}</span>
            {item.keys && <Keys keys={item.keys} />}
          </button>
        ))}
      </div>
    </>
  );
}
