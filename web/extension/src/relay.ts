// Carries the panel's requests from its tab to the daemon. The token is added here, so no page ever holds it.
import http from 'node:http';

import type { Connection } from './daemon';

export interface Call {
  kind: 'call';
  id: number;
  method: string;
  target: string;
  headers: Record<string, string>;
  /** In base64. */
  body: string;
}

export type FromPage = Call | { kind: 'abort'; id: number } | { kind: 'ready' } | { kind: 'edit'; place: string };

export type Reply =
  | { kind: 'head'; id: number; status: number; type: string }
  | { kind: 'part'; id: number; bytes: string }
  | { kind: 'end' | 'failure'; id: number };

export type ToPage = Reply | { kind: 'go'; address: string };

const passedHeaders = ['accept', 'content-type', 'idempotency-key', 'last-event-id'];

/** Replies with a head, parts and an end, or at any point a failure. Returns the way to abort. */
export function relay(connection: Connection | undefined, call: Call, reply: (message: Reply) => void) {
  const { id } = call;
  const fail = () => {
    reply({ kind: 'failure', id });
  };
  const url = connection && new URL(call.target, connection.url);
  if (!connection || !url?.href.startsWith(`${connection.url}/api/v1/`)) {
    fail();
    return undefined;
  }
  const passed = Object.entries(call.headers).filter(([name]) => passedHeaders.includes(name));
  const headers = { ...Object.fromEntries(passed), authorization: `Bearer ${connection.token}` };
  // Not fetch, which gives up on a reply after five minutes: landing may run the checks for longer.
  const request = http.request(url, { method: call.method, headers, agent: false }, (response) => {
    reply({ kind: 'head', id, status: response.statusCode ?? 500, type: response.headers['content-type'] ?? '' });
    response.on('data', (bytes: Buffer) => {
      reply({ kind: 'part', id, bytes: bytes.toString('base64') });
    });
    response.on('close', () => {
      reply({ kind: response.complete ? 'end' : 'failure', id });
    });
  });
  request.on('error', fail).end(Buffer.from(call.body, 'base64'));
  return () => void request.destroy();
}
