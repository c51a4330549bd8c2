import { type ComponentChildren, createContext } from 'preact';
import { useErrorBoundary } from 'preact/hooks';

import { lazy } from './lazy';

const MarkdownTree = lazy(async () => (await import('./markdown-tree')).MarkdownTree);

/** Draws the plain text of the Markdown within it, that outside code and links. */
export const TextDrawer = createContext<((text: string) => ComponentChildren) | undefined>(undefined);

/** Markdown from anyone. HTML in it shows as text, and images become links. */
export function Markdown({ text }: { text: string }) {
  // Quotes that are nested thousands deep overflow the stack.
  const hasFailed = useErrorBoundary()[0] !== undefined;
  return hasFailed ? <pre>{text}</pre> : <MarkdownTree text={text} />;
}
