// Paths as an indented tree, row by row, for a VirtualList.
import './file-tree.css';

import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { Icon } from './status';

export interface TreeRow<Item> {
  key: string;
  name: string;
  depth: number;
  /** A folder has none. */
  item?: Item;
}

/** Folders that hold only one folder share a row. `root` keeps the keys of several trees apart. */
export function treeRows<Item extends { path: string }>(items: Item[], closed: Set<string>, root = '', depth = 0) {
  const rows: TreeRow<Item>[] = [];
  const walk = (below: Item[], start: number, shown: number, level: number) => {
    const entries = new Map<string, Item[]>();
    for (const item of below) {
      const name = item.path.slice(start, item.path.indexOf('/', start) + 1 || undefined);
      const entry = entries.get(name);
      if (entry) entry.push(item);
      else entries.set(name, [item]);
    }
    const [only] = entries.keys();
    if (start > shown && entries.size === 1 && only?.endsWith('/')) {
      walk(below, start + only.length, shown, level);
      return;
    }
    if (start > shown) {
      const folder = below[0]?.path.slice(0, start) ?? '';
      rows.push({ key: root + folder, name: folder.slice(shown, -1), depth: level++ });
      if (closed.has(root + folder)) return;
    }
    for (const [name, inside] of entries) {
      if (name.endsWith('/')) walk(inside, start + name.length, start, level);
      else for (const item of inside) rows.push({ key: root + item.path, name, depth: level, item });
    }
  };
  walk(items, 0, 0, depth);
  return rows;
}

/** A set, and a way to put a member in or take it out. */
export function useToggles() {
  const [members, setMembers] = useState(new Set<string>());
  const toggle = (member: string) => {
    setMembers((before) => {
      const after = new Set(before);
      if (!after.delete(member)) after.add(member);
      return after;
    });
  };
  return [members, toggle] as const;
}

export const indented = (depth: number) => ({ '--depth': depth });

export function FolderRow(props: {
  depth: number;
  closed: boolean;
  onToggle: () => void;
  children: ComponentChildren;
}) {
  return (
    <button
      type="button"
      class="tree-row folder"
      style={indented(props.depth)}
      aria-expanded={!props.closed}
      onClick={props.onToggle}
    >
      <Icon of={props.closed ? ChevronRight : ChevronDown} />
      {props.children}
    </button>
  );
}
