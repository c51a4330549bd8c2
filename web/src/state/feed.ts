// The daemon's events, and whether they are arriving.
//
// A browser opens at most six connections to one host, so a stream for each tab would starve them all. The tab that
// holds a lock reads the stream and relays it to the rest. When that tab closes, the next resumes where it stopped.
import { computed, effect, signal } from '@preact/signals';

import { ApiError, Client } from '../api/client';
import type { Daemon, DaemonEvent } from '../api/types';
import { rememberToken, signIns, token } from './session';

export type Connection = 'connecting' | 'online' | 'offline' | 'refused';

type Message =
  | { kind: 'hello' }
  | { kind: 'connection'; connection: Connection; seq: number | undefined }
  | { kind: 'events'; events: DaemonEvent[] };

const firstRetryMs = 250;
const longestRetryMs = 3000;

export const connection = signal<Connection>('connecting');
const listeners = new Set<(event: DaemonEvent) => void>();
let current: Feed | undefined;

/** Whether this tab is the one that reads the stream. */
export const isLeading = () => current?.leading ?? false;

/** Returns the way to stop listening. */
export function onEvent(listener: (event: DaemonEvent) => void) {
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
  };
}

class Feed {
  leading = false;
  private readonly channel: BroadcastChannel;
  private readonly client: Client;
  private seq: number | undefined;

  constructor(
    token: string,
    private readonly stop: AbortSignal,
  ) {
    const name = `agentd.feed.${token}`;
    this.client = new Client(token, stop);
    this.channel = new BroadcastChannel(name);
    this.channel.onmessage = ({ data }: MessageEvent<Message>) => {
      this.receive(data);
    };
    this.channel.postMessage({ kind: 'hello' } satisfies Message);
    stop.addEventListener('abort', () => {
      this.channel.close();
    });
    navigator.locks
      .request(name, { signal: stop }, () => this.lead())
      .catch((error: unknown) => {
        if (!stop.aborted) reportError(error);
      });
  }

  private receive(message: Message) {
    if (message.kind === 'hello') {
      if (this.leading) this.announce(connection.peek());
    } else if (message.kind === 'connection') {
      this.seq = message.seq;
      connection.value = message.connection;
      if (message.connection === 'online') rememberToken();
    } else {
      for (const event of message.events.filter(({ seq }) => seq > (this.seq ?? 0))) {
        this.seq = event.seq;
        for (const listener of listeners) listener(event);
      }
    }
  }

  private publish(message: Message) {
    if (this.stop.aborted) return;
    this.channel.postMessage(message);
    this.receive(message);
  }

  private announce(connection: Connection) {
    this.publish({ kind: 'connection', connection, seq: this.seq });
  }

  private async lead() {
    this.leading = true;
    let retryMs = firstRetryMs;
    const opened = () => {
      retryMs = firstRetryMs;
      this.announce('online');
    };
    while (!this.stop.aborted) {
      try {
        const { last_seq: end } = await this.client.get<Daemon>('/status');
        // The end lies before our position if the store has been replaced.
        this.seq = Math.min(this.seq ?? end, end);
        await this.client.stream('/events', this.seq, opened, (events) => {
          this.publish({ kind: 'events', events });
        });
      } catch (error) {
        if (error instanceof ApiError && error.status === 401) {
          this.announce('refused');
          break;
        }
      }
      this.announce('offline');
      await new Promise((resolve) => setTimeout(resolve, retryMs));
      retryMs = Math.min(retryMs * 2, longestRetryMs);
    }
    this.leading = false;
  }
}

export function startFeed() {
  // A tab that the browser has put to sleep must neither hold the lock nor be given it.
  const awake = signal(true);
  document.addEventListener('freeze', () => (awake.value = false));
  document.addEventListener('resume', () => (awake.value = true));
  const session = computed(() => ({ token: token.value, number: signIns.value }));
  effect(() => {
    const { token } = session.value;
    const stop = new AbortController();
    connection.value = 'connecting';
    current = token && awake.value ? new Feed(token, stop.signal) : undefined;
    return () => {
      stop.abort();
    };
  });
}
