import {
  BookOpen,
  Brain,
  ChevronRight,
  FilePen,
  FilePlus,
  FileText,
  FolderOpen,
  Globe,
  type LucideIcon,
  Plug,
  Puzzle,
  Search,
  Terminal,
  Wrench,
} from 'lucide-preact';
import { useMemo, useState } from 'preact/hooks';

import type { Message, ToolRequest } from '../../api/agent-types';
import type { Status } from '../../api/types';
import { setQuery } from '../../state/route';
import { words } from '../../strings/chat';
import { common } from '../../strings/common';
import { Button } from '../../ui/button';
import { Icon, StatusIcon } from '../../ui/status';
import { Output } from '../../ui/terminal-text';

const icons = new Map<string, LucideIcon>([
  ['list_dir', FolderOpen],
  ['read_file', FileText],
  ['search', Search],
  ['write_file', FilePlus],
  ['edit_file', FilePen],
  ['apply_patch', FilePen],
  ['exec', Terminal],
  ['web_fetch', Globe],
  ['web_search', Globe],
  ['load_skill', Puzzle],
  ['knowledge_search', BookOpen],
  ['memory_search', Brain],
  ['remember', Brain],
]);
const fileTools = ['read_file', 'write_file', 'edit_file'];
/** The first of these that a call has says best what it is about. */
const telling = ['command', 'query', 'pattern', 'url', 'path', 'name'];

/** Each argument as text. What is not a JSON object is shown whole. */
function argumentsOf(written: string) {
  try {
    const parsed: unknown = JSON.parse(written || '{}');
    if (typeof parsed === 'object' && parsed !== null) {
      return new Map(
        Object.entries(parsed).map(([name, value]) => [
          name,
          typeof value === 'string' ? value : JSON.stringify(value, null, 2),
        ]),
      );
    }
  } catch {
    // The call's result says what is wrong with it.
  }
  return new Map([[words.arguments, written]]);
}

function subjectOf(tool: string, values: Map<string, string>) {
  const all = [...values.values()];
  if (tool === 'apply_patch')
    return [...all.join().matchAll(/^\*\*\* \w+ File: (.+)/gm)].map(([, file]) => file).join(', ');
  return (telling.map((name) => values.get(name)).find(Boolean) ?? all.join(', ')).slice(0, 300);
}

interface Props {
  call: ToolRequest;
  result: Message | undefined;
  /** While it has no result. */
  status: Status;
}

export function ToolCard({ call, result, status: unanswered }: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const values = useMemo(() => argumentsOf(call.arguments), [call.arguments]);
  const status = result ? (result.error ? 'failed' : 'completed') : unanswered;
  const isOpen = chosen ?? status === 'failed';
  const file = status === 'completed' && fileTools.includes(call.name) && values.get('path')?.replace(/^\.\//, '');
  return (
    <div class="tool-card" data-tool={call.name} data-status={status}>
      <div class="row">
        <button
          type="button"
          class="fold row grow"
          aria-expanded={isOpen}
          onClick={() => {
            setChosen(!isOpen);
          }}
        >
          <Icon of={icons.get(call.name) ?? (call.name.startsWith('mcp_') ? Plug : Wrench)} tone="neutral" />
          <span class="tool-name one-line">{icons.has(call.name) ? words.tools[call.name] : call.name}</span>
          <span class="mono muted one-line grow">{subjectOf(call.name, values)}</span>
          <span class={status === 'completed' ? 'unseen' : 'tool-status small muted'}>{common.status[status]}</span>
          <StatusIcon status={status} />
          <Icon of={ChevronRight} tone="neutral" />
        </button>
        {file && (
          <Button
            kind="ghost"
            icon={FileText}
            label={words.openFile(file)}
            onClick={() => {
              setQuery({ pane: 'files', file, snapshot: undefined });
            }}
          />
        )}
      </div>
      {isOpen && (
        <dl>
          {[...values].map(([name, value]) => (
            <div key={name} data-argument={name}>
              <dt class="mono">{name}</dt>
              <dd>{value.includes('\n') || value.length > 200 ? <Output text={value} /> : <pre>{value}</pre>}</dd>
            </div>
          ))}
          {result && (
            <div class="tool-result">
              <dt class={result.error ? 'small tone-bad' : 'small'}>{result.error ? words.error : words.result}</dt>
              <dd>
                <Output text={result.text} />
              </dd>
            </div>
          )}
        </dl>
      )}
    </div>
  );
}
