// A conversation's stored messages, and the reply that is being written.
import { signal, useSignal } from '@preact/signals';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

import type { Message } from '../../api/agent-types';
import { Client, path } from '../../api/client';
import type { DaemonEvent, Step } from '../../api/types';
import { connection, onEvent } from '../../state/feed';
import { eventsOf, never, useLive } from '../../state/live';
import { token } from '../../state/session';

const retryMs = 1000;
/** Of the six connections that a browser opens to one host, all tabs together leave these to drafts. */
const draftLocks = ['agentd.drafts.1', 'agentd.drafts.2', 'agentd.drafts.3'];

export interface Draft {
  text: string;
  reasoning: string;
}

const noDraft: Draft = { text: '', reasoning: '' };

const inSight = signal(!document.hidden);
document.addEventListener('visibilitychange', () => (inSight.value = !document.hidden));

/** Runs `job` under the first of the locks to be free. */
function withDraftLock(stop: AbortSignal, job: () => Promise<void>) {
  let isTaken = false;
  const take = async () => {
    if (isTaken) return;
    isTaken = true;
    await job();
  };
  for (const name of draftLocks) navigator.locks.request(name, { signal: stop }, take).catch(() => undefined);
}

function continued(draft: Draft, { type, data }: DaemonEvent) {
  if (type === 'draft') {
    const { text, reasoning } = data as Draft;
    return { text: draft.text + text, reasoning: draft.reasoning + reasoning };
  }
  const isReplaced = type === 'message.added' && (data as Message).role === 'assistant';
  const isAbandoned = type === 'attempt.ended' || (type === 'model.called' && !!(data as { code: string }).code);
  return isReplaced || isAbandoned ? noDraft : draft;
}

/** Each turn's messages. They are never altered, so after the first fetch the events are enough. */
export function useMessages(id: string, isAnswering: boolean) {
  const fetched = useLive((client) => client.all<Message>(path`/conversations/${id}/messages`), never);
  const [heard, setHeard] = useState<Message[]>([]);
  const draft = useSignal(noDraft);
  const hear = ({ type, run, data }: DaemonEvent) => {
    if (type === 'message.added' && run === id) setHeard((before) => [...before, data as Message]);
  };
  useLayoutEffect(() => onEvent(hear), []);

  const wantsDrafts = isAnswering && inSight.value && connection.value === 'online';
  useLayoutEffect(() => {
    if (!wantsDrafts) return undefined;
    const stop = new AbortController();
    const client = new Client(token.peek(), stop.signal);
    const clear = () => (draft.value = noDraft);
    // The message that ends a draft is taken from this stream too, so that no gap shows between the two.
    const receive = (events: DaemonEvent[]) => {
      events.forEach(hear);
      draft.value = events.reduce(continued, draft.peek());
    };
    withDraftLock(stop.signal, async () => {
      while (!stop.signal.aborted) {
        await client.stream(path`/conversations/${id}/events`, undefined, clear, receive).then(pause, pause);
      }
    });
    function pause() {
      return stop.signal.aborted ? undefined : new Promise((resolve) => setTimeout(resolve, retryMs));
    }
    return () => {
      stop.abort();
      clear();
    };
  }, [wantsDrafts]);

  const value = useMemo(() => {
    if (!fetched.value) return undefined;
    const byId = new Map([...fetched.value, ...heard].map((message) => [message.id, message]));
    const byTurn = new Map<string, Message[]>();
    for (const message of [...byId.values()].sort((left, right) => left.id - right.id)) {
      if (!byTurn.get(message.task_id)?.push(message)) byTurn.set(message.task_id, [message]);
    }
    return byTurn;
  }, [fetched.value, heard]);
  return { value, error: fetched.error, draft };
}

/** What agentd has to say about a turn's present attempt, such as that an MCP server is down. */
export function useNotices(id: string, turn: string) {
  const steps = useLive((client) => client.all<Step>(path`/runs/${id}/tasks/${turn}/activity`), never).value ?? [];
  const [heard, setHeard] = useState<string[]>([]);
  useLayoutEffect(
    () =>
      onEvent((event) => {
        if (event.task !== turn || !eventsOf(id, 'attempt.notice')(event)) return;
        setHeard((before) => [...before, (event.data as { text: string }).text]);
      }),
    [],
  );
  return [
    ...new Set([
      ...steps.filter(({ kind }) => kind === 'notice').map(({ detail, title }) => detail || title),
      ...heard,
    ]),
  ];
}
