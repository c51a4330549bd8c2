import type { RootContent } from 'hast';
import cmake from 'highlight.js/lib/languages/cmake';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import { common, createLowlight } from 'lowlight';
import type { ComponentChildren } from 'preact';

export const lowlight = createLowlight({ ...common, cmake, dockerfile });
lowlight.registerAlias({ cmake: 'cmakelists.txt', xml: ['vue', 'svelte', 'htm'] });

/** Of a path, or of a language's own name. */
export function languageOf(path: string) {
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
  return [name, name.slice(name.lastIndexOf('.') + 1)].find((candidate) => lowlight.registered(candidate));
}

function draw(node: RootContent): ComponentChildren {
  if (node.type !== 'element') return node.type === 'text' ? node.value : null;
  return <span class={(node.properties.className as string[]).join(' ')}>{node.children.map(draw)}</span>;
}

export function coloured(text: string, name: string): ComponentChildren {
  const language = languageOf(name);
  return language ? lowlight.highlight(language, text).children.map(draw) : text;
}
