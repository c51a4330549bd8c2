import { signal } from '@preact/signals';
import { CircleCheck, CircleX } from 'lucide-preact';

import { Prose } from './prose';
import { Icon } from './status';

type Outcome = 'good' | 'bad';

const shownMs = { good: 3500, bad: 10_000 };
const toasts = signal<{ id: number; text: string; tone: Outcome }[]>([]);
let lastId = 0;

export function toast(text: string, tone: Outcome = 'good') {
  const id = ++lastId;
  toasts.value = [...toasts.peek().slice(-2), { id, text, tone }];
  setTimeout(() => {
    toasts.value = toasts.peek().filter((other) => other.id !== id);
  }, shownMs[tone]);
}

export function ToastHost() {
  return (
    <div class="toasts" role="status">
      {toasts.value.map(({ id, text, tone }) => (
        <p key={id} class="toast">
          <Icon of={tone === 'good' ? CircleCheck : CircleX} tone={tone} />
          <span>
            <Prose text={text} />
          </span>
        </p>
      ))}
    </div>
  );
}
