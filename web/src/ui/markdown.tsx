import { lazy } from './lazy';

/** Markdown from anyone. HTML in it shows as text, and images become links. */
export const Markdown = lazy(async () => (await import('./markdown-tree')).MarkdownTree);
