// The pieces of a line: by syntax, and by whether they differ from the line's twin.
import { diffWordsWithSpace } from 'diff';
import type { RootContent } from 'hast';

import { languageOf, lowlight } from '../../ui/syntax';
import type { Line } from './patch';

/** Longer lines are generated or minified, and would take long. */
const longestStudied = 1000;

export interface Piece {
  text: string;
  syntax: string;
  changed?: boolean;
}

const bySyntax = new WeakMap<Line, Piece[]>();

function highlight(lines: Line[], language: string) {
  const pieces: Piece[][] = [[]];
  const walk = (node: RootContent, syntax: string) => {
    if (node.type === 'element') {
      for (const child of node.children) walk(child, (node.properties.className as string[]).join(' '));
    } else if (node.type === 'text') {
      node.value.split('\n').forEach((text, index) => {
        if (index > 0) pieces.push([]);
        if (text) pieces.at(-1)?.push({ text, syntax });
      });
    }
  };
  for (const node of lowlight.highlight(language, lines.map((line) => line.text).join('\n')).children) walk(node, '');
  lines.forEach((line, index) => bySyntax.set(line, pieces[index] ?? []));
}

function syntaxOf(line: Line, path: string): Piece[] {
  const language = bySyntax.has(line) || line.text.length > longestStudied ? undefined : languageOf(path);
  if (language) {
    const otherSide = line.kind === 'removed' ? 'added' : 'removed';
    highlight(
      line.block.filter((other) => other.kind !== otherSide && other.text.length <= longestStudied),
      language,
    );
  }
  return bySyntax.get(line) ?? [{ text: line.text, syntax: '' }];
}

/** The line cut into what it shares with its twin and what it does not; nothing if the two have little in common. */
function wordsOf({ text, twin, kind }: Line) {
  if (!twin || Math.max(text.length, twin.text.length) > longestStudied) return undefined;
  const [before, after] = kind === 'added' ? [twin.text, text] : [text, twin.text];
  const words = diffWordsWithSpace(before, after, { maxEditLength: 40 }) ?? [];
  const shared = words.reduce((sum, word) => sum + (word.added || word.removed ? 0 : word.value.trim().length), 0);
  if (shared * 2 <= Math.min(before.trim().length, after.trim().length)) return undefined;
  return words.filter((word) => !(kind === 'added' ? word.removed : word.added));
}

export function piecesOf(line: Line, path: string): Piece[] {
  const pieces = syntaxOf(line, path);
  const words = wordsOf(line);
  if (!words) return pieces;
  const changed = words.flatMap((word) => Array<boolean>(word.value.length).fill(word.added || word.removed));
  const cut: Piece[] = [];
  let at = 0;
  for (const { text, syntax } of pieces) {
    for (let start = 0; start < text.length;) {
      const turn = changed.indexOf(!changed[at], at);
      const length = Math.min(turn < 0 ? Infinity : turn - at, text.length - start);
      cut.push({ text: text.slice(start, start + length), syntax, changed: changed[at] });
      [start, at] = [start + length, at + length];
    }
  }
  return cut;
}
