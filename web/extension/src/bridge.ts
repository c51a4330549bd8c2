// Runs in the panel's tab before the panel does, and sends its requests through the extension (see relay.ts).
import type { FromPage, Reply, ToPage } from './relay';

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const editor = acquireVsCodeApi();
const calls = new Map<number, (reply: Reply) => void>();
let lastId = 0;

function toBase64(blob: Blob) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve((reader.result as string).split(',')[1] ?? '');
    };
    reader.onerror = reject;
    reader.readAsDataURL(new Blob([blob]));
  });
}

function awaitResponse(id: number, signal?: AbortSignal | null) {
  return new Promise<Response>((resolve, reject) => {
    let body: ReadableStreamDefaultController<Uint8Array>;
    const forget = () => {
      calls.delete(id);
      signal?.removeEventListener('abort', abort);
    };
    const cancel = () => {
      forget();
      editor.postMessage({ kind: 'abort', id });
    };
    const stream = new ReadableStream<Uint8Array>({ start: (controller) => void (body = controller), cancel });
    const fail = (error: Error) => {
      cancel();
      body.error(error);
      reject(error);
    };
    const abort = () => {
      fail(signal?.reason as Error);
    };
    signal?.addEventListener('abort', abort);
    calls.set(id, (reply) => {
      if (reply.kind === 'head') {
        resolve(new Response(stream, { status: reply.status, headers: { 'content-type': reply.type } }));
      } else if (reply.kind === 'part') {
        body.enqueue(Uint8Array.from(atob(reply.bytes), (character) => character.charCodeAt(0)));
      } else if (reply.kind === 'end') {
        forget();
        body.close();
      } else {
        fail(new TypeError('Failed to fetch'));
      }
    });
  });
}

window.fetch = async (target, { method = 'GET', headers, body, signal } = {}) => {
  const encoded = body ? await toBase64(await new Response(body).blob()) : '';
  signal?.throwIfAborted();
  const id = ++lastId;
  const named = Object.fromEntries(new Headers(headers));
  editor.postMessage({ kind: 'call', id, method, target: target as string, headers: named, body: encoded });
  return awaitResponse(id, signal);
};

addEventListener('message', ({ data, origin }: MessageEvent<ToPage>) => {
  if (origin !== window.origin) return;
  if (data.kind === 'go') location.hash = data.address;
  else calls.get(data.id)?.(data);
});

// The editor would take the panel's own links for places in the page to scroll to.
document.addEventListener('click', (event) => {
  const href = (event.target as Element).closest('a')?.getAttribute('href') ?? '';
  const place = /^(?:vscode|cursor):\/\/file(\/.*)/.exec(href)?.[1];
  if (event.defaultPrevented || !(place ?? href.startsWith('#'))) return;
  event.preventDefault();
  event.stopPropagation();
  if (place) editor.postMessage({ kind: 'edit', place });
  else location.hash = href;
});

// Tabs with the same token share one event stream. Each repository's tab has a stand-in of its own, and keeps it.
const tokenKey = 'agentd.token';
localStorage.setItem(tokenKey, `relayed-${crypto.randomUUID()}`);
addEventListener('storage', (change) => {
  if (change.key === tokenKey) change.stopImmediatePropagation();
});

document.getElementById('_defaultStyles')?.remove();
editor.postMessage({ kind: 'ready' });
