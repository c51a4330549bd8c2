import { Copy, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

import { act } from '../state/action';
import type { Command } from '../state/commands';
import { common } from '../strings/common';
import { Icon } from './status';

interface Props {
  kind?: 'plain' | 'primary' | 'ghost' | 'danger';
  icon?: LucideIcon;
  /** The tooltip, and the name of a button that has only an icon. */
  label?: string;
  /** Makes it a link. */
  href?: string;
  submit?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ kind = 'plain', icon, label, href, submit, disabled, pressed, onClick, children }: Props) {
  const shared = {
    class: `button ${kind}${children ? '' : ' icon-only'}`,
    title: label,
    'aria-label': children ? undefined : label,
    onClick,
    children: (
      <>
        {icon && <Icon of={icon} />}
        {children}
      </>
    ),
  };
  if (href) return <a {...shared} href={href} />;
  return <button {...shared} type={submit ? 'submit' : 'button'} disabled={disabled} aria-pressed={pressed} />;
}

export function copyText(text: string) {
  act(() => navigator.clipboard.writeText(text).then(() => common.copied));
}

export function CopyButton({ text, children }: { text: string; children?: ComponentChildren }) {
  const copy = () => {
    copyText(text);
  };
  return (
    <Button kind={children ? 'plain' : 'ghost'} icon={Copy} label={common.copy} onClick={copy}>
      {children}
    </Button>
  );
}

/** A shortcut, as a command names it. */
export function Keys({ keys }: { keys: string }) {
  return (
    <span class="keys" aria-hidden="true">
      {keys.split(' ').map((key) => (
        <kbd>{key}</kbd>
      ))}
    </span>
  );
}

export function CommandButton({ command, kind }: { command: Command | false | undefined; kind?: Props['kind'] }) {
  if (!command) return null;
  return (
    <Button kind={kind} icon={command.icon} onClick={command.run}>
      {command.label}
    </Button>
  );
}
