// One message from the person, and all that the agent did about it.
import type { ReadonlySignal } from '@preact/signals';
import { Brain, ChevronRight, type LucideIcon, RotateCcw, Scissors } from 'lucide-preact';
import { useState } from 'preact/hooks';

import type { Message } from '../../api/agent-types';
import { path } from '../../api/client';
import type { Task } from '../../api/types';
import { act } from '../../state/action';
import { link } from '../../state/route';
import { words } from '../../strings/chat';
import { common } from '../../strings/common';
import { formatCount, formatPartCost, tokensOf } from '../../strings/format';
import { words as shellWords } from '../../strings/shell';
import { Notice, Time } from '../../ui/blocks';
import { Button, CopyButton } from '../../ui/button';
import { Markdown } from '../../ui/markdown';
import { Prose } from '../../ui/prose';
import { Icon, StatusIcon } from '../../ui/status';
import { type Draft, useNotices } from './messages';
import { ToolCard } from './tool-card';

/** Of a long message, such as a pasted log. */
const charactersShown = 800;

function Folded({ icon, label, text }: { icon: LucideIcon; label: string; text: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="chat-folded muted">
      <button
        type="button"
        class="fold row"
        aria-expanded={isOpen}
        onClick={() => {
          setOpen(!isOpen);
        }}
      >
        <Icon of={icon} />
        {label}
        <Icon of={ChevronRight} />
      </button>
      {isOpen && <Markdown text={text} />}
    </div>
  );
}

function Said({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(text.length <= 2 * charactersShown);
  return (
    <p class="chat-said">
      <span class="unseen">{words.you}</span>
      {isWhole ? text : `${text.slice(0, charactersShown)}… `}
      {!isWhole && (
        <button
          type="button"
          class="link"
          onClick={() => {
            setWhole(true);
          }}
        >
          {common.showMore}
        </button>
      )}
    </p>
  );
}

function Working({ label }: { label: string }) {
  return (
    <p class="chat-working row muted">
      <StatusIcon status="running" />
      {label}
    </p>
  );
}

/** A component of its own, so that each new piece draws nothing else again. */
function DraftReply({ draft }: { draft: ReadonlySignal<Draft> }) {
  const { text, reasoning } = draft.value;
  return (
    <div class="chat-reply chat-draft" aria-busy="true">
      {reasoning && <Folded icon={Brain} label={words.reasoning} text={reasoning} />}
      {text && <Markdown text={text} />}
      <Working label={text ? words.writing : reasoning ? words.thinking : words.working} />
    </div>
  );
}

/** `results` are in the order of the calls, which run one at a time. */
function Reply({ message, results, isLive }: { message: Message; results: Message[]; isLive: boolean }) {
  return (
    <div class="chat-reply">
      {message.reasoning && <Folded icon={Brain} label={words.reasoning} text={message.reasoning} />}
      {message.text && <Markdown text={message.text} />}
      {message.error && <p class="small muted">{words.cutShort}</p>}
      {message.tool_calls.length > 0 && (
        <div class="tool-cards">
          {message.tool_calls.map((call, index) => (
            <ToolCard
              call={call}
              result={results[index]}
              status={!isLive ? 'not_run' : index === results.length ? 'running' : 'pending'}
            />
          ))}
        </div>
      )}
    </div>
  );
}

function Footer({ replies }: { replies: Message[] }) {
  const last = replies.at(-1);
  if (!last) return null;
  const usages = replies.flatMap(({ usage }) => usage ?? []);
  const tokens = usages.reduce((sum, usage) => sum + tokensOf(usage), 0);
  const cost = usages.reduce((sum, usage) => sum + (usage.cost_usd ?? 0), 0);
  const isPartial = replies.some(({ usage }) => usage?.cost_usd == null);
  return (
    <footer class="row">
      {last.text && <CopyButton text={last.text} />}
      <span class="facts one-line">
        <span>{last.model}</span>
        {tokens > 0 && <span>{words.tokens(formatCount(tokens))}</span>}
        <span>{isPartial && !cost ? words.costUnknown : formatPartCost(cost, isPartial)}</span>
        <span class="wide-only">
          <Time timestamp={last.created_at} />
        </span>
      </span>
    </footer>
  );
}

function Notices({ chatId, turnId }: { chatId: string; turnId: string }) {
  return (
    <>
      {useNotices(chatId, turnId).map((text) => (
        <Notice key={text} tone="neutral">
          {text}
        </Notice>
      ))}
    </>
  );
}

function Outcome({ chatId, turn, isLast }: { chatId: string; turn: Task; isLast: boolean }) {
  const retry = isLast && turn.status !== 'blocked' && (
    <Button
      icon={RotateCcw}
      onClick={() => {
        act((client) => client.post(path`/runs/${chatId}/tasks/${turn.id}/retry`));
      }}
    >
      {words.retry}
    </Button>
  );
  if (turn.status === 'cancelled')
    return (
      <div class="row muted">
        <StatusIcon status="cancelled" />
        {words.stopped}
        {retry}
      </div>
    );
  if (turn.status !== 'failed' && turn.status !== 'blocked') return null;
  return (
    <Notice tone={turn.status === 'failed' ? 'bad' : 'warning'}>
      <div class="chat-failure row wrap">
        <p>
          <strong>{words.failed}</strong>
          <Prose text={turn.reason} />
        </p>
        {turn.reason.includes('`agentd models') && <Button href={link(['providers'])}>{shellWords.providers}</Button>}
        {retry}
      </div>
    </Notice>
  );
}

/** The messages that follow a reply's calls, up to the next reply. */
function resultsAfter(messages: Message[], index: number) {
  const end = messages.findIndex(({ role }, at) => at > index && role === 'assistant');
  return messages.slice(index + 1, end < 0 ? undefined : end).filter(({ role }) => role === 'tool');
}

interface Props {
  chatId: string;
  turn: Task;
  messages: Message[];
  draft: ReadonlySignal<Draft>;
  isLast: boolean;
}

export function Turn({ chatId, turn, messages, draft, isLast }: Props) {
  const isRunning = turn.status === 'running';
  const replies = messages.filter(({ role }) => role === 'assistant');
  const last = replies.at(-1);
  const answered = last ? resultsAfter(messages, messages.indexOf(last)).length : 0;
  const usesTools = !!last && answered < last.tool_calls.length;
  const hasReplied = !!last && last === messages.at(-1) && !last.error;
  const draw = (message: Message, index: number) => {
    const { id, role, text } = message;
    if (role === 'tool') return null;
    if (role === 'user') return <Said key={id} text={text} />;
    if (role === 'assistant')
      return (
        <Reply
          key={id}
          message={message}
          results={resultsAfter(messages, index)}
          isLive={isRunning && message === last}
        />
      );
    return (
      <div key={id} class="chat-mark small muted">
        {role === 'summary' ? (
          <Folded icon={Scissors} label={words.summarised} text={text} />
        ) : (
          <p class="row">
            <Icon of={Scissors} />
            {words.trimmed}
          </p>
        )}
      </div>
    );
  };
  return (
    <article class="chat-turn" data-turn={turn.id} data-status={turn.status} data-item tabIndex={-1}>
      {messages.map(draw)}
      {turn.status === 'pending' && (
        <p class="chat-queued row small muted">
          <StatusIcon status="pending" />
          {words.queued}
          {turn.reason && ` · ${turn.reason}`}
        </p>
      )}
      {isRunning && !usesTools && !hasReplied && <DraftReply draft={draft} />}
      {isLast && turn.attempts > 0 && <Notices key={`notices/${turn.attempts}`} chatId={chatId} turnId={turn.id} />}
      <Outcome chatId={chatId} turn={turn} isLast={isLast} />
      {!isRunning && <Footer replies={replies} />}
    </article>
  );
}
