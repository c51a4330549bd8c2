// A run file or card that is being written. Its YAML is the only copy, and the form edits that in place, so that
// switching between the two loses no comment and no key that the form lacks.
import type { Signal } from '@preact/signals';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';

import type { DocumentError } from '../../api/review-types';

export type KeyPath = (string | number)[];

const textOf = (node: unknown) => (isScalar(node) && typeof node.value === 'string' ? node.value : '');

/** These stay when they are emptied, and so does a comment above them, which is often the file's own. */
const leadingKeys = ['task', 'id'];

export class Draft {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(private readonly source: Signal<string>) {
    // Like the daemon, this reads `010` and `true` as text, and so writes them back as they were.
    this.document = parseDocument(source.value, { lineCounter: this.lines, schema: 'failsafe', customTags: ['null'] });
  }

  get isMap() {
    return this.document.errors.length === 0 && isMap(this.document.contents);
  }

  /** Whether fields can edit it without harm. They know no aliases, and give each item of a list one line. */
  get fitsFields() {
    let fits = true;
    const isLong = (node: unknown) => textOf(node).trim().includes('\n');
    visit(this.document, {
      Node(_, node) {
        if (isAlias(node) || (isSeq(node) && node.items.some(isLong))) fits = false;
      },
      Pair(_, { key, value }) {
        if (textOf(key) === 'verify' && isLong(value)) fits = false;
      },
    });
    return fits;
  }

  /** Whether a list of maps is there, or nothing. */
  holdsMaps(path: KeyPath) {
    const node = this.document.getIn(path, true);
    return node === undefined || (isSeq(node) && node.items.every(isMap));
  }

  has(path: KeyPath) {
    return this.document.hasIn(path);
  }

  text(path: KeyPath) {
    return textOf(this.document.getIn(path, true));
  }

  texts(path: KeyPath) {
    const node = this.document.getIn(path, true);
    return (isSeq(node) ? node.items : [node]).map(textOf).filter(Boolean);
  }

  count(path: KeyPath) {
    const node = this.document.getIn(path, true);
    return isSeq(node) ? node.items.length : 0;
  }

  /** An empty value removes the key. */
  set(path: KeyPath, value: string | string[]) {
    this.edit((document) => {
      const parent = path.slice(0, -1);
      // A map that is still empty may be written as a key with nothing after it.
      if (parent.length > 0 && !isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
      if (value.length === 0 && !leadingKeys.includes(String(path.at(-1)))) document.deleteIn(path);
      else document.setIn(path, Array.isArray(value) ? document.createNode(value, { flow: true }) : value);
    });
  }

  edit(change: (document: Document) => void) {
    const document = this.document.clone();
    change(document);
    if (isMap(document.contents)) {
      // A new key is added last, where it would be lost below the cards.
      const rank = (key: unknown) => (leadingKeys.includes(String(key)) ? -1 : Number(String(key) === 'tasks'));
      document.contents.items.sort((one, other) => rank(one.key) - rank(other.key));
      document.contents.flow = false;
    }
    this.source.value = document.toString({ flowCollectionPadding: false, lineWidth: 0 });
  }

  /** The line of a value, or of the nearest one around it that is there. */
  lineOf(path: KeyPath): number {
    const node = path.length > 0 ? this.document.getIn(path, true) : undefined;
    if (isNode(node)) return this.lines.linePos(node.range?.[0] ?? 0).line;
    return path.length > 1 ? this.lineOf(path.slice(0, -1)) : 0;
  }

  /** The key that an error is about. The daemon reports a missing key at the first line of its map. */
  isAbout(error: DocumentError, path: KeyPath) {
    const map = path.length > 1 ? this.document.getIn(path.slice(0, -1), true) : this.document.contents;
    if (!isMap(map)) return false;
    const lineAt = (offset = 0) => this.lines.linePos(offset).line;
    const covers = (first: unknown, last: unknown) =>
      isNode(first) &&
      isNode(last) &&
      lineAt(first.range?.[0]) <= error.line &&
      error.line <= lineAt((last.range?.[1] ?? 1) - 1);
    const missing =
      error.code === 'missing_scope'
        ? 'allowed_paths'
        : /needs an "(id)"|the key "(task)", /.exec(error.detail)?.slice(1).join('');
    if (missing) return path.at(-1) === missing && covers(map, map);
    return map.items.some(({ key, value }) => String(key) === path.at(-1) && covers(key, value));
  }
}
