// A log of any size. Only a window of it is fetched: its end, which is followed as it grows, or a page before that.
import './log.css';

import { ArrowDownToLine, ArrowUpToLine, ChevronDown, ChevronUp, Download, ScrollText } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';

import type { Client } from '../api/client';
import type { LogPart } from '../api/types';
import { act } from '../state/action';
import { never, useLive } from '../state/live';
import { formatBytes } from '../strings/format';
import { words } from '../strings/task';
import { Empty, Missing } from '../ui/blocks';
import { Button } from '../ui/button';
import { saveFile } from '../ui/download';
import { TerminalText } from '../ui/terminal-text';
import { VirtualList } from '../ui/virtual-list';

const pageBytes = 500_000;
/** An end that has grown past this is cut back to one page. */
const largestEnd = 4 * pageBytes;
/** A longer line becomes several rows, since one row is always drawn whole. */
const rowPattern = /[^\n]{1,2000}\n?|\n/gu;

interface Props {
  route: string;
  attempt?: number;
  growing: boolean;
  /** For the download. */
  fileName: string;
  /** At the start of the toolbar. */
  children: ComponentChildren;
}

type Read = (client: Client, offset: number, limit?: number) => Promise<LogPart>;

async function readEnd(client: Client, read: Read, held: LogPart | undefined) {
  const { size } = await read(client, 0, 0);
  if (!held || size - held.offset > largestEnd || size - held.next_offset > pageBytes) {
    return read(client, Math.max(size - pageBytes, 0));
  }
  if (size === held.next_offset) return held;
  const more = await read(client, held.next_offset);
  return { ...more, offset: held.offset, text: held.text + more.text };
}

async function download(client: Client, read: Read, fileName: string) {
  const parts = [await read(client, 0)];
  for (let last = parts[0]; last?.text && last.next_offset < last.size; parts.push(last)) {
    last = await read(client, last.next_offset);
  }
  saveFile(fileName, new Blob(parts.map((part) => part.text)));
}

/** Give it a key for each log. */
export function Log({ route, attempt, growing, fileName, children }: Props) {
  const [page, setPage] = useState<number | 'end'>('end');
  const end = useRef<LogPart>(undefined);
  const read: Read = (client, offset, limit) => client.get<LogPart>(route, { attempt, offset, limit });
  const load = async (client: Client) => {
    if (page !== 'end') return { page, ...(await read(client, page, pageBytes)) };
    end.current = await readEnd(client, read, end.current);
    return { page, ...end.current };
  };
  const live = useLive(load, never, [page, growing], growing && page === 'end');
  const part = live.value;
  const rows = useMemo(() => part?.text.match(rowPattern) ?? [], [part?.text]);

  const turn = (label: string, icon: typeof Download, to: number | 'end', disabled: boolean) => (
    <Button
      kind="ghost"
      icon={icon}
      label={label}
      disabled={disabled}
      onClick={() => {
        setPage(to);
      }}
    />
  );
  const save = () => {
    act((client) => download(client, read, fileName));
  };
  return (
    <>
      <div class="toolbar">
        {children}
        <span class="grow" />
        {part && (part.offset > 0 || part.page !== 'end') && (
          <span class="row wrap log-pages">
            <span class="small muted">
              {words.range(formatBytes(part.offset), formatBytes(part.next_offset), formatBytes(part.size))}
            </span>
            {turn(words.logStart, ArrowUpToLine, 0, part.offset === 0)}
            {turn(words.earlier, ChevronUp, Math.max(part.offset - pageBytes, 0), part.offset === 0)}
            {turn(
              words.later,
              ChevronDown,
              part.next_offset < part.size ? part.next_offset : 'end',
              part.page === 'end',
            )}
            {turn(words.logEnd, ArrowDownToLine, 'end', part.page === 'end')}
          </span>
        )}
        <Button kind="ghost" icon={Download} label={words.download} disabled={!part?.size} onClick={save} />
      </div>
      {!part && <Missing live={live} />}
      {part?.size === 0 && <Empty icon={ScrollText} title={words.emptyLog} />}
      {part && part.size > 0 && (
        <VirtualList
          key={`${part.page} ${part.offset}`}
          class="log mono"
          label={words.rawLog}
          items={rows}
          estimate={19}
          follow={part.page === 'end'}
        >
          {(row) => <TerminalText text={row} />}
        </VirtualList>
      )}
    </>
  );
}
