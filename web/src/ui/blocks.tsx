import { Info, type LucideIcon, TriangleExclamationPoint } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

import type { Live } from '../state/live';
import { common } from '../strings/common';
import { formatTime } from '../strings/format';
import { CopyButton } from './button';
import { Prose } from './prose';
import { Icon, StatusIcon, type Tone } from './status';

interface Parent {
  children?: ComponentChildren;
}

export function Section({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }) {
  return (
    <section class="section" aria-label={title}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Notice({ tone, children }: Parent & { tone: Tone }) {
  const isTrouble = tone === 'bad' || tone === 'warning';
  return (
    <div class={`notice tone-${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon of={isTrouble ? TriangleExclamationPoint : Info} />
      <div>{typeof children === 'string' ? <Prose text={children} /> : children}</div>
    </div>
  );
}

/** Fills a view that has nothing else to show, and says what to do. */
export function Empty({ icon, title, help, children }: Parent & { icon: LucideIcon; title: string; help?: string }) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon of={icon} />
      </span>
      <h2>{title}</h2>
      {help && (
        <p class="muted">
          <Prose text={help} />
        </p>
      )}
      {children}
    </div>
  );
}

/** Appears only if the wait is long enough to notice. */
export function Loading() {
  return (
    <p class="loading" aria-busy="true">
      <StatusIcon status="running" tone="neutral" />
      {common.loading}
    </p>
  );
}

/** What stands in for a live value that is not there: its error, or a spinner. */
export function Missing({ live }: { live: Live<unknown> }) {
  if (!live.error) return <Loading />;
  return <Empty icon={TriangleExclamationPoint} title={common.loadFailed} help={live.error.message} />;
}

/** Text for a terminal or a file, with a button that copies it. */
export function Snippet({ caption, text }: { caption?: string; text: string }) {
  return (
    <figure class="snippet">
      {caption && <figcaption>{caption}</figcaption>}
      <div>
        <pre>{text}</pre>
        <CopyButton text={text} />
      </div>
    </figure>
  );
}

/** Names and their values. Those without a value are left out. */
export function Properties({ items }: { items: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="properties">
      {items.map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Time({ timestamp }: { timestamp: string }) {
  return <time dateTime={timestamp}>{formatTime(timestamp)}</time>;
}
