import { MessageCircleQuestionMark } from 'lucide-preact';

import { path } from '../../api/client';
import type { Thread } from '../../api/request-types';
import type { DaemonEvent, Run } from '../../api/types';
import { useFresh } from '../../state/live';
import { words } from '../../strings/ask';
import { Section } from '../../ui/blocks';
import { openDialog } from '../../ui/dialog';
import { Icon, StatusIcon } from '../../ui/status';
import type { RunProps } from '../registry';
import type { Source } from './askable';
import { ThreadDialog } from './thread';

const changesThreads = ({ type, data }: DaemonEvent) =>
  type === 'run.deleted' || (type.startsWith('run.') && (data as Run).kind === 'thread');

const isAbout = ({ quote }: Thread, { task = '', file = '' }: Source) =>
  file ? quote?.file === file : (quote?.task ?? '') === task && !quote?.file;

/** The threads about a run, or about one `source` in it. Nothing if there are none. */
export function Threads({ run, source }: RunProps & { source?: Source }) {
  const all = useFresh((client) => client.all<Thread>(path`/runs/${run.id}/threads`), changesThreads, [run.id]).value;
  const threads = all?.filter((thread) => !source || isAbout(thread, source)) ?? [];
  if (threads.length === 0) return null;
  const draw = ({ id, title, quote, questions }: Thread) => {
    const status = questions.at(-1)?.status ?? 'pending';
    const open = () => {
      openDialog(<ThreadDialog key={id} parent={run.id} id={id} />);
    };
    return (
      <button key={id} type="button" class="thread-link" data-item onClick={open}>
        {status === 'completed' ? (
          <Icon of={MessageCircleQuestionMark} tone="neutral" />
        ) : (
          <StatusIcon status={status} />
        )}
        <span class="one-line">{title}</span>
        <span class="facts one-line">
          <span>{words.questions(questions.length)}</span>
          {quote && <span>“{quote.text}”</span>}
        </span>
      </button>
    );
  };
  return (
    <Section title={words.threads}>
      <div>{threads.map(draw)}</div>
    </Section>
  );
}
