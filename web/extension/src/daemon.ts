// The connection to one repository's daemon, kept up across its restarts.
import { EventEmitter } from 'node:events';

import { Client } from '../../src/api/client';
import type { DaemonEvent } from '../../src/api/types';
import { hasStore, type Location, seemsServed } from './location';
import { outputOf } from './program';

const lookEveryMs = 1500;

export interface Connection {
  url: string;
  token: string;
  client: Client;
  /** Aborts when the daemon is gone. Its port may be someone else's then, and must not be sent the token. */
  signal: AbortSignal;
}

interface Events {
  connected: [Connection];
  disconnected: [];
  events: [DaemonEvent[]];
  trouble: [unknown];
}

export class Daemon extends EventEmitter<Events> {
  connection: Connection | undefined;
  private connecting: Promise<Connection> | undefined;
  private stop = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    readonly location: Location,
    private readonly program: () => string,
  ) {
    super();
  }

  /** Joins any daemon that appears. It starts one only now, with `autoStart`, and where agentd has been used. */
  async watch(autoStart = false) {
    try {
      const isWanted = !this.connection && (autoStart || (await seemsServed(this.location)));
      if (isWanted && (await hasStore(this.location))) await this.start();
    } catch (error) {
      this.emit('trouble', error);
    }
    if (!this.disposed) this.timer = setTimeout(() => void this.watch(), lookEveryMs);
  }

  /** Finds or starts the daemon, and makes its state folder if there is none. */
  async start() {
    return this.connection ?? (this.connecting ??= this.connect().finally(() => (this.connecting = undefined)));
  }

  get client() {
    if (!this.connection) throw new Error('agentd is not running in this repository.');
    return this.connection.client;
  }

  dispose() {
    this.disposed = true;
    clearTimeout(this.timer);
    this.removeAllListeners();
    this.stop.abort();
  }

  private async connect() {
    const printed = await outputOf(this.program(), ['open', '--print', '--json', '-C', this.location.checkout]);
    const { url, link } = JSON.parse(printed) as { url: string; link: string };
    const token = new URLSearchParams(new URL(link).hash.slice(1)).get('token') ?? '';
    const stop = (this.stop = new AbortController());
    if (this.disposed) stop.abort();
    const connection = { url, token, client: new Client(token, stop.signal, url), signal: stop.signal };
    await new Promise<void>((resolve, reject) => {
      const opened = () => {
        this.connection = connection;
        this.emit('connected', connection);
        resolve();
      };
      void connection.client
        .stream('/events', undefined, opened, (events) => this.emit('events', events))
        .catch(reject)
        .finally(() => {
          stop.abort();
          this.connection = undefined;
          this.emit('disconnected');
        });
    });
    return connection;
  }
}
