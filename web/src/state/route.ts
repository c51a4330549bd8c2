// Deep links live in the fragment, so the daemon serves one page for all of them: #/runs/r1/changes?file=a.ts
import { signal } from '@preact/signals';

import { type Query, queryText } from '../api/client';

export interface Route {
  path: string[];
  query: Partial<Record<string, string>>;
}

export const route = signal<Route>({ path: [], query: {} });

export const link = (path: string[], query: Query = {}) =>
  `#/${path.map(encodeURIComponent).join('/')}${queryText(query)}`;
export const runLink = (id: string, tab?: string, query?: Query) => link(['runs', id, ...(tab ? [tab] : [])], query);
export const taskLink = (runId: string, id: string, tab?: string, query?: Query) =>
  link(['runs', runId, 'tasks', id, ...(tab ? [tab] : [])], query);
export const chatLink = (id?: string, query?: Query) => link(['chat', ...(id ? [id] : [])], query);

function decode(segment: string) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // A link that was cut short leads to "not found".
  }
}

function readAddress() {
  const [path = '', ...query] = location.hash.slice(1).split('?');
  route.value = {
    path: path.split('/').filter(Boolean).map(decode),
    query: Object.fromEntries(new URLSearchParams(query.join('?'))),
  };
}

export function navigate(address: string) {
  location.hash = address;
}

/** Goes elsewhere without a step for the back button. */
export function redirect(address: string) {
  history.replaceState(null, '', address);
  readAddress();
}

/** Keeps a view's state in the address, without a step for the back button. Undefined removes a value. */
export function setQuery(changes: Query) {
  const { path, query } = route.peek();
  redirect(link(path, { ...query, ...changes }));
}

/** Leaves no step for the back button, and gives way to a link that has just been followed. */
export function fillEmptyAddress(address: string) {
  readAddress();
  if (route.peek().path.length === 0) redirect(address);
}

export function startRouting() {
  readAddress();
  addEventListener('hashchange', readAddress);
}
