// Questions about a run's result, and their answers.
import './ask.css';

import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { path } from '../../api/client';
import type { Thread } from '../../api/request-types';
import type { Quote } from '../../api/types';
import { act, type Job, useAction } from '../../state/action';
import { kept } from '../../state/kept';
import { eventsOf, useLive } from '../../state/live';
import { runLink } from '../../state/route';
import { useApprovals } from '../../state/workspace';
import { words } from '../../strings/ask';
import { common } from '../../strings/common';
import { inOwnLanguage } from '../../strings/daemon';
import { Missing, Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import { TextField } from '../../ui/fields';
import { Markdown } from '../../ui/markdown';
import { StatusIcon, toneOf } from '../../ui/status';
import { ApprovalCard } from '../approval';
import { PageHeader } from '../page-header';
import type { RunProps } from '../registry';

export function Quoted({ quote: { text, task, file } }: { quote: Quote }) {
  const place = [file, task].find(Boolean);
  return (
    <figure class="quoted">
      <blockquote tabIndex={0}>{text}</blockquote>
      {place && <figcaption class="small muted">{place}</figcaption>}
    </figure>
  );
}

function Exchange({ id, question }: { id: string; question: Thread['questions'][number] }) {
  const { task, text, status, reason, answer } = question;
  const doing = (verb: string) => () => {
    act((client) => client.post(path`/runs/${id}/tasks/${task}/${verb}`));
  };
  const isOpen = status === 'pending' || status === 'running';
  return (
    <li class="stack">
      <p class="thread-question">{text}</p>
      {status === 'completed' && <Markdown text={answer} />}
      {isOpen && (
        <p class="row muted">
          <StatusIcon status={status} />
          <span class="grow">
            {status === 'running' ? words.thinking : inOwnLanguage(reason) || common.status.pending}
          </span>
          <Button kind="ghost" onClick={doing('cancel')}>
            {words.stop}
          </Button>
        </p>
      )}
      {!isOpen && status !== 'completed' && (
        <div class="thread-failure row">
          <Notice tone={toneOf(status)}>{inOwnLanguage(reason) || common.status[status]}</Notice>
          <Button onClick={doing('retry')}>{words.tryAgain}</Button>
        </div>
      )}
    </li>
  );
}

function Exchanges({ id }: { id: string }) {
  const live = useLive((client) => client.get<Thread>(path`/threads/${id}`), eventsOf(id, 'task.', 'run.'), [id]);
  const approvals = useApprovals(id);
  const list = useRef<HTMLOListElement>(null);
  const progress = live.value?.questions.map(({ status }) => status).join();
  useLayoutEffect(() => list.current?.lastElementChild?.scrollIntoView({ block: 'nearest' }), [progress]);
  if (!live.value) return <Missing live={live} />;
  return (
    <>
      {live.value.quote && <Quoted quote={live.value.quote} />}
      <ol ref={list} class="thread stack" aria-live="polite">
        {live.value.questions.map((question) => (
          <Exchange key={question.task} id={id} question={question} />
        ))}
      </ol>
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
    </>
  );
}

interface Props {
  /** The run that it is about. */
  parent: string;
  /** Absent for a thread that its first question is to start. */
  id?: string;
  quote?: Quote;
  /** Shown until the first question. */
  children?: ComponentChildren;
}

function Conversation({ parent, id: given, quote, children }: Props) {
  const [id, setId] = useState(given);
  const unsent = kept(`question.${id ?? parent}`, '');
  const { busy, error, run } = useAction();
  const send: Job = async (client) => {
    const text = unsent.value;
    const thread = await (id
      ? client.post<Thread>(path`/threads/${id}/questions`, { text })
      : client.post<Thread>(path`/runs/${parent}/threads`, { text, quote }));
    if (unsent.value === text) unsent.value = '';
    setId(thread.id);
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (!busy) void run(send);
  };
  return (
    <>
      {id ? <Exchanges id={id} /> : quote ? <Quoted quote={quote} /> : children}
      <form class="stack" onSubmit={submit}>
        <TextField
          label={words.yourQuestion}
          help={words.threadHelp}
          rows={2}
          value={unsent.value}
          onChange={(text) => (unsent.value = text)}
          required
          autofocus
        />
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="dialog-actions row">
          <Button submit kind="primary" label="Ctrl+Enter" disabled={busy}>
            {words.send}
          </Button>
        </div>
      </form>
    </>
  );
}

export function ThreadDialog(props: Props) {
  return (
    <Dialog wide title={words.thread}>
      <Conversation {...props} />
    </Dialog>
  );
}

/** For a link to the thread's own run. */
export function ThreadPage({ run }: RunProps) {
  return (
    <>
      <PageHeader title={run.title} parent={{ label: run.parent, href: runLink(run.parent) }} />
      <div class="page request-page">
        <Conversation parent={run.parent} id={run.id} />
      </div>
    </>
  );
}
