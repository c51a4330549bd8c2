import { language } from '../state/preferences';

/** The words of the present language. A component that reads one is drawn again when the language changes. */
export function translated<Words extends object>(en: Words, zh: NoInfer<Words>): Words {
  return new Proxy(en, { get: (_, name) => Reflect.get(language.value === 'zh' ? zh : en, name) });
}

/** English only: "1 task", "2 tasks". */
export const count = (number: number, noun: string) =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
