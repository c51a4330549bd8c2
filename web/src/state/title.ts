import { signal } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';

/** What the page is about, for the tab's title. */
export const subject = signal('');

export function useTitle(title: string) {
  useLayoutEffect(() => {
    subject.value = title;
    return () => {
      subject.value = '';
    };
  }, [title]);
}
