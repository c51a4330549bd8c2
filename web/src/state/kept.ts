import { effect, signal } from '@preact/signals';

/** A value that outlives a reload of this tab, also one after the browser has discarded it. */
export function kept<Value>(name: string, blank: Value) {
  const key = `agentd.kept.${name}`;
  const value = signal(JSON.parse(sessionStorage.getItem(key) ?? JSON.stringify(blank)) as Value);
  effect(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(value.value));
    } catch {
      sessionStorage.removeItem(key); // It is too large to keep, and an older one would mislead.
    }
  });
  return value;
}
