import { createParser } from 'eventsource-parser';

import type { DaemonEvent, Page } from './types';

const largestPage = 1000;
/** Three missed heartbeats. A connection can die without a word while the computer sleeps. */
const longestSilenceMs = 45_000;

export type Query = Record<string, string | number | boolean | null | undefined>;

/** The daemon answered, with a refusal. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}

/** A route with its values escaped: path`/runs/${id}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** "?a=1", or "". Values that are null or undefined are left out. */
export function queryText(query: Query) {
  const present = Object.entries(query).filter(([, value]) => value != null);
  const text = new URLSearchParams(present.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/** The REST API under one token, until `signal` aborts. */
export class Client {
  constructor(
    private readonly token: string,
    private readonly signal?: AbortSignal,
    /** The daemon's address, where that is not the page's own. */
    private readonly origin = '',
  ) {}

  get<Reply>(route: string, query: Query = {}) {
    return this.json<Reply>('GET', route + queryText(query));
  }

  /** A body that is a string is sent as it is, for YAML. */
  post<Reply>(route: string, body: object | string = {}, query: Query = {}) {
    return this.json<Reply>('POST', route + queryText(query), body);
  }

  /** The daemon acts once on requests with the same `key`, so one whose reply was lost can be sent again. */
  postOnce<Reply>(route: string, body: object, key: string) {
    return this.json<Reply>('POST', route, body, { 'idempotency-key': key });
  }

  /** Sends a file's bytes as they are. */
  async upload<Reply>(route: string, file: Blob, query: Query = {}) {
    const options = { method: 'POST', body: file };
    const response = await this.request(route + queryText(query), options, {
      'content-type': 'application/octet-stream',
    });
    return (await response.json()) as Reply;
  }

  async blob(route: string, query: Query = {}) {
    return (await this.request(route + queryText(query), {})).blob();
  }

  put<Reply>(route: string, body: object) {
    return this.json<Reply>('PUT', route, body);
  }

  patch<Reply>(route: string, body: object) {
    return this.json<Reply>('PATCH', route, body);
  }

  delete<Reply>(route: string, query: Query = {}) {
    return this.json<Reply>('DELETE', route + queryText(query));
  }

  /** A list that has no pages. */
  async items<Item>(route: string, query: Query = {}) {
    return (await this.get<Page<Item>>(route, query)).items;
  }

  /** The first `count` items, from as many pages as that takes. */
  async list<Item>(route: string, count: number, query: Query = {}): Promise<Page<Item>> {
    const items: Item[] = [];
    let cursor: string | null = null;
    do {
      const limit = Math.min(count - items.length, largestPage);
      const page: Page<Item> = await this.get(route, { ...query, limit, cursor });
      items.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor !== null && items.length < count);
    return { items, next_cursor: cursor };
  }

  async all<Item>(route: string, query: Query = {}) {
    return (await this.list<Item>(route, Infinity, query)).items;
  }

  /** Hands over the events after the seq `after`, or else the new ones, together as they arrive, until the stream ends. */
  async stream(
    route: string,
    after: number | undefined,
    onOpen: () => void,
    onEvents: (events: DaemonEvent[]) => void,
  ) {
    const response = await this.request(route, {}, after === undefined ? {} : { 'last-event-id': String(after) });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    if (!reader) return;
    onOpen();
    const arrived: DaemonEvent[] = [];
    const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data) as DaemonEvent) });
    for (;;) {
      const watchdog = setTimeout(() => void reader.cancel(), longestSilenceMs);
      const chunk = await reader.read().finally(() => {
        clearTimeout(watchdog);
      });
      if (chunk.done) return;
      parser.feed(chunk.value);
      if (arrived.length > 0) onEvents(arrived.splice(0));
    }
  }

  private async json<Reply>(method: string, route: string, body?: object | string, headers?: Record<string, string>) {
    const text = typeof body === 'object' ? JSON.stringify(body) : body;
    const response = await this.request(route, { method, body: text }, headers);
    return (await response.json()) as Reply;
  }

  private async request(route: string, options: RequestInit, headers: Record<string, string> = {}) {
    const response = await fetch(`${this.origin}/api/v1${route}`, {
      ...options,
      // Encoding leaves a real token as it is, and lets a mangled one reach the daemon to be refused.
      headers: { authorization: `Bearer ${encodeURIComponent(this.token)}`, ...headers },
      cache: 'no-store',
      signal: this.signal,
    });
    if (!response.ok) {
      const problem = (await response.json()) as { code: string; detail: string };
      throw new ApiError(response.status, problem.code, problem.detail);
    }
    return response;
  }
}
