// A diff of any size, with remarks between its lines.
import '../../ui/syntax.css';
import './diff.css';

import { type Signal, useSignal } from '@preact/signals';
import { ChevronsUpDown } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { path } from '../../api/client';
import { act } from '../../state/action';
import { useCommands } from '../../state/commands';
import { preference } from '../../state/preferences';
import { words } from '../../strings/review';
import { Segments } from '../../ui/fields';
import { Icon } from '../../ui/status';
import { type ListHandle, VirtualList } from '../../ui/virtual-list';
import { type OnComment, SplitLine, UnifiedLine } from './diff-lines';
import { FileHeader } from './file-header';
import type { FileDiff } from './patch';
import { type Gap, type Remark, type Row, rowsOf } from './rows';
import { isViewed, toggleViewed, viewed } from './viewed';

const layouts = ['unified', 'split'] as const;
const layout = preference('diff', [...layouts], 'unified');
const scrollingKeys = /^(Arrow|Page|Home|End|Tab| )/;
export const phone = matchMedia('(max-width: 760px)');

export function LayoutChoice() {
  const options = layouts.map((value) => ({ value, label: words.layout[value] }));
  useCommands([
    {
      label: words.switchLayout,
      keys: 's',
      run: () => (layout.value = layout.value === 'split' ? 'unified' : 'split'),
    },
  ]);
  return (
    <span class="wide-only">
      <Segments
        label={words.switchLayout}
        options={options}
        value={layout.value}
        onChange={(value) => (layout.value = value)}
      />
    </span>
  );
}

/** What to scroll to. Each new object scrolls again. */
export interface Target {
  path?: string;
  remark?: string;
}

/** The gaps that the person has opened, each with the whole file. */
function useGaps(runId: string, tree: string) {
  const [texts, setTexts] = useState<Partial<Record<string, string[]>>>({});
  const keyOf = (file: FileDiff, gap: Gap) => `${file.version} ${gap.after}`;
  const open = (file: FileDiff, gap: Gap) => {
    act(async (client) => {
      const { text } = await client.get<{ text: string }>(path`/runs/${runId}/file`, { path: file.path, tree });
      setTexts((before) => ({ ...before, [keyOf(file, gap)]: text.replace(/\n$/, '').split('\n') }));
    });
  };
  return { texts, open, textFor: (file: FileDiff, gap: Gap) => texts[keyOf(file, gap)] };
}

/** A viewed file is folded and any other is open, until the person says otherwise. */
function useFolds() {
  const [chosen, setChosen] = useState<Partial<Record<string, boolean>>>({});
  const keyOf = (file: FileDiff) => `${file.version} ${String(isViewed(file))}`;
  const fold = (file: FileDiff, folded: boolean) => {
    setChosen({ ...chosen, [keyOf(file)]: folded });
  };
  return { chosen, fold, isFolded: (file: FileDiff) => chosen[keyOf(file)] ?? isViewed(file) };
}

/** The arrow keys go from one line's comment button to the next. */
function moveAmongLines(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = step ? [...event.currentTarget.querySelectorAll<HTMLElement>('button.diff-gutter')] : [];
  const at = buttons.findIndex((button) => button === event.target);
  if (!step || at < 0) return;
  event.preventDefault();
  buttons[at + step]?.focus();
}

function Pinned({
  file,
  children,
}: {
  file: Signal<FileDiff | undefined>;
  children: (file: FileDiff) => ComponentChildren;
}) {
  return file.value ? <div class="diff-pinned">{children(file.value)}</div> : null;
}

interface Props<Note> {
  runId: string;
  /** The tree after the change. */
  tree: string;
  files: FileDiff[];
  remarks: Note[];
  drawRemark: (remark: Note) => ComponentChildren;
  target?: Target;
  /** Is set to the path of the file that the keys act on. */
  inSight?: Signal<string>;
  onComment?: OnComment;
}

export function DiffView<Note extends Remark>({
  runId,
  tree,
  files,
  remarks,
  drawRemark,
  target,
  inSight,
  onComment,
}: Props<Note>) {
  const list = useRef<ListHandle>(null);
  const toFocus = useRef('');
  // The file that was last gone to, until the person scrolls. The last ones cannot come to the top.
  const cursor = useRef<string | undefined>(undefined);
  const pinned = useSignal<FileDiff | undefined>(undefined);
  const { texts, open, textFor } = useGaps(runId, tree);
  const { chosen, fold, isFolded } = useFolds();
  const split = layout.value === 'split' && !phone.matches;
  const rows = useMemo(
    () => rowsOf(files, remarks, { split, isFolded, textFor }),
    [files, remarks, split, chosen, texts, viewed.value],
  );

  const topRow = () =>
    rows[list.current?.getVirtualItemForOffset((list.current.scrollElement?.scrollTop ?? 0) + 1)?.index ?? 0];
  const currentFile = () => files.find((file) => file.path === cursor.current) ?? topRow()?.file;
  const notePlace = () => {
    const row = topRow();
    pinned.value = row?.type === 'file' ? undefined : row?.file;
    if (inSight) inSight.value = currentFile()?.path ?? '';
  };
  const dropCursor = () => {
    cursor.current = undefined;
  };
  const showFile = (file?: FileDiff) => {
    if (!file) return;
    cursor.current = file.path;
    if (inSight) inSight.value = file.path;
    list.current?.scrollToIndex(
      rows.findIndex((row) => row.file === file),
      { align: 'start' },
    );
  };
  const showRemark = (remark: Note) => {
    const index = rows.findIndex((row) => row.type === 'remark' && row.remark === remark);
    list.current?.scrollToIndex(index, { align: 'center' });
    cursor.current = remark.path;
    toFocus.current = remark.id;
    focusIfAsked(remark.id)(document.querySelector<HTMLElement>(`[data-remark="${CSS.escape(remark.id)}"]`));
  };
  // Its buttons are then one Tab away. It can take the focus only once it is drawn.
  const focusIfAsked = (id: string) => (element: HTMLElement | null) => {
    if (!element || toFocus.current !== id) return;
    toFocus.current = '';
    if (!element.contains(document.activeElement))
      (element.querySelector('textarea') ?? element).focus({ preventScroll: true });
  };
  const step = (by: number) => () => {
    const at = files.findIndex((file) => file === currentFile());
    showFile(files[by < 0 && pinned.value === files[at] ? at : at + by]);
  };
  useCommands([
    { label: words.nextFile, keys: 'j', run: step(1) },
    { label: words.previousFile, keys: 'k', run: step(-1) },
    {
      label: words.markViewed,
      keys: 'v',
      run: () => {
        const file = currentFile();
        if (file) toggleViewed(file);
      },
    },
  ]);

  const reached = useRef<Target | undefined>(undefined);
  useLayoutEffect(() => {
    // Folding the file at the top would leave the reader somewhere in a later one.
    if (pinned.value && pinned.value === currentFile() && isFolded(pinned.value)) showFile(pinned.value);
    notePlace();
    if (!target || reached.current === target) return;
    const remark = remarks.find(({ id }) => id === target.remark);
    const file = files.find((candidate) => candidate.path === (remark ?? target).path);
    if (remark && file && isFolded(file)) {
      fold(file, false);
      return;
    }
    if (remark) showRemark(remark);
    else showFile(file);
    if (remark ?? file) reached.current = target;
  }, [target, rows]);

  const header = (file: FileDiff) => (
    <FileHeader
      runId={runId}
      tree={tree}
      file={file}
      folded={isFolded(file)}
      onFold={() => {
        fold(file, !isFolded(file));
      }}
      onComment={onComment}
    />
  );
  const draw = (row: Row<Note>) => {
    switch (row.type) {
      case 'file':
        return header(row.file);
      case 'line':
        return <UnifiedLine file={row.file} line={row.line} onComment={onComment} />;
      case 'pair':
        return <SplitLine file={row.file} left={row.left} right={row.right} onComment={onComment} />;
      case 'blank':
        return <p class="diff-blank muted">{words.hidden[row.file.hidden ?? 'noLines']}</p>;
      case 'remark':
        return (
          <div class="diff-remark" data-remark={row.remark.id} tabIndex={-1} ref={focusIfAsked(row.remark.id)}>
            {drawRemark(row.remark)}
          </div>
        );
      case 'gap':
        return (
          <button
            type="button"
            class="diff-gap row"
            onClick={() => {
              open(row.file, row.gap);
            }}
          >
            <Icon of={ChevronsUpDown} />
            {row.gap.count === Infinity ? words.showRest : words.showLines(row.gap.count)}
          </button>
        );
    }
  };
  // Scrolling draws the list again but not this view, and Preact passes over an element that it has been given before.
  const drawn = new Map<Row<Note>, ComponentChildren>();
  const drawOnce = (row: Row<Note>) => {
    if (!drawn.has(row)) drawn.set(row, draw(row));
    return drawn.get(row);
  };
  return (
    <div
      class="diff fill"
      onScrollCapture={notePlace}
      onWheel={dropCursor}
      onPointerDown={dropCursor}
      onKeyDown={(event) => {
        if (scrollingKeys.test(event.key)) dropCursor();
        moveAmongLines(event);
      }}
    >
      <Pinned file={pinned}>{header}</Pinned>
      <VirtualList label={words.diff} items={rows} estimate={20} keyOf={(row) => row.key} handle={list}>
        {drawOnce}
      </VirtualList>
    </div>
  );
}
