import { effect, type Signal, signal } from '@preact/signals';

const known = new Map<string, Signal>();

/** A value that outlives a reload of this tab, also one after the browser has discarded it. A name has one. */
export function kept<Value>(name: string, blank: Value) {
  if (known.has(name)) return known.get(name) as Signal<Value>;
  const key = `agentd.kept.${name}`;
  const value = signal(JSON.parse(sessionStorage.getItem(key) ?? JSON.stringify(blank)) as Value);
  effect(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(value.value));
    } catch {
      sessionStorage.removeItem(key); // It is too large to keep, and an older one would mislead.
    }
  });
  known.set(name, value);
  return value;
}
