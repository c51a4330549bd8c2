// What has been typed to each conversation and not yet sent. It outlives the tab.
import { type Signal, signal } from '@preact/signals';

interface Stored {
  text: string;
  /** Changes only once a message has arrived, so that sending the same again repeats its Idempotency-Key. */
  nonce: string;
}

const blank = (): Stored => ({ text: '', nonce: crypto.randomUUID() });
const read = (key: string) => (JSON.parse(localStorage.getItem(key) ?? 'null') as Stored | null) ?? blank();

export class Unsent {
  private readonly stored: Signal<Stored>;

  constructor(private readonly key: string) {
    this.stored = signal(read(key));
    addEventListener('storage', (change) => {
      if (change.key === key) this.stored.value = read(key);
    });
  }

  get text() {
    return this.stored.value.text;
  }

  set text(text: string) {
    this.store({ ...this.stored.peek(), text });
  }

  async keyFor(...request: string[]) {
    const bytes = new TextEncoder().encode(JSON.stringify([this.stored.peek().nonce, request]));
    return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))));
  }

  /** Takes a message that has arrived out of the text. What was typed meanwhile stays. */
  drop(sent: string) {
    this.store({ ...blank(), text: this.text.startsWith(sent) ? this.text.slice(sent.length) : this.text });
  }

  private store(stored: Stored) {
    this.stored.value = stored;
    localStorage.removeItem(this.key);
    try {
      if (stored.text) localStorage.setItem(this.key, JSON.stringify(stored));
    } catch {
      // It is too large to store, and lasts as long as the page.
    }
  }
}

const known: Partial<Record<string, Unsent>> = {};

/** Repositories take turns on one port, and so share the browser's storage. */
export function unsentOf(repository: string, id = 'new') {
  const key = `agentd.unsent.${repository}/${id}`;
  return (known[key] ??= new Unsent(key));
}
