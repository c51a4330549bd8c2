// Sign-in. The token arrives in the link's fragment, which browsers do not send to any server.
import { batch, signal } from '@preact/signals';

const storageKey = 'agentd.token';

/** Empty when there is none. */
export const token = signal('');

/** Counts sign-ins, since a token that was refused may be good at the next one. */
export const signIns = signal(0);

/** For a token that the daemon has accepted, so that a wrong link never replaces a good token. */
export function rememberToken() {
  localStorage.setItem(storageKey, token.peek());
}

/** Takes a token, or a link that holds one. An installed app has no address bar to paste the link into. */
export function signIn(pasted: string) {
  batch(() => {
    token.value = pasted.replace(/^.*#token=/s, '').trim();
    signIns.value++;
  });
}

export function signOut() {
  localStorage.removeItem(storageKey);
  token.value = '';
}

function takeTokenFromAddress() {
  const linked = new URLSearchParams(location.hash.slice(1)).get('token');
  if (linked === null) return;
  history.replaceState(null, '', location.pathname);
  if (linked.trim()) signIn(linked);
}

export function startSession() {
  token.value = localStorage.getItem(storageKey) ?? '';
  takeTokenFromAddress();
  addEventListener('hashchange', takeTokenFromAddress);
  addEventListener('storage', (change) => {
    if (change.key === storageKey) token.value = change.newValue ?? '';
  });
}
