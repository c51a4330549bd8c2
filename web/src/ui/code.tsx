import './syntax.css';

import { signal } from '@preact/signals';
import { useMemo } from 'preact/hooks';

/** Colouring more would hold up the page. */
const longestColoured = 50_000;

const syntax = signal<typeof import('./syntax') | undefined>(undefined);

/** Source text. It is plain until the grammars, which are large, have been fetched. `language` may be a file's name. */
export function Code({ text, language }: { text: string; language: string }) {
  const grammars = syntax.value;
  const content = useMemo(() => {
    if (!language || text.length > longestColoured) return text;
    if (grammars) return grammars.coloured(text, language);
    import('./syntax').then(
      (loaded) => (syntax.value = loaded),
      () => undefined,
    );
    return text;
  }, [text, language, grammars]);
  return <pre>{content}</pre>;
}
