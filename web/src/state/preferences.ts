// What the person has chosen. It is kept per origin and shared by their tabs.
import { effect, signal } from '@preact/signals';

/** A signal that is stored. It starts as `usual` until it is set to one of `choices`. */
export function preference<const Choice extends string>(name: string, choices: Choice[], usual: NoInfer<Choice>) {
  const key = `agentd.${name}`;
  const stored = () => choices.find((choice) => choice === localStorage.getItem(key)) ?? usual;
  const chosen = signal(stored());
  addEventListener('storage', (change) => {
    if (change.key === key) chosen.value = stored();
  });
  effect(() => {
    if (chosen.value !== stored()) localStorage.setItem(key, chosen.value);
  });
  return chosen;
}

export const theme = preference('theme', ['system', 'light', 'dark'], 'system');
export const language = preference('language', ['en', 'zh'], navigator.language.startsWith('zh') ? 'zh' : 'en');
export const locale = () => (language.value === 'zh' ? 'zh-CN' : 'en');

export function applyPreferences() {
  const root = document.documentElement;
  const darkSystem = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => {
    root.lang = locale();
    root.dataset.theme = theme.value;
    // The title bar of the installed app.
    const colour = getComputedStyle(document.body).backgroundColor;
    document.querySelector('meta[name=theme-color]')?.setAttribute('content', colour);
  };
  effect(apply);
  darkSystem.addEventListener('change', apply);
}
