import { signal } from '@preact/signals';
import { RotateCcw } from 'lucide-preact';
import type { ComponentType, FunctionComponent } from 'preact';
import { useEffect } from 'preact/hooks';

import { connection } from '../state/feed';
import { common } from '../strings/common';
import { Empty, Loading } from './blocks';
import { Button } from './button';

function reload() {
  location.reload();
}

function holdsTypedText() {
  const fields = document.querySelectorAll<HTMLInputElement>('textarea, input[type=text]');
  return [...fields].some((field) => field.value);
}

/** A browser remembers that an import failed, so only a reload fetches it again. */
function Failed({ wasOffline }: { wasOffline: boolean }) {
  const isBack = wasOffline && connection.value === 'online';
  useEffect(() => {
    if (isBack && !holdsTypedText()) reload();
  }, [isBack]);
  return (
    <Empty icon={RotateCcw} title={common.loadFailed} help={common.reloadHelp}>
      <Button onClick={reload}>{common.reload}</Button>
    </Empty>
  );
}

/** A component whose code is fetched when it is first shown: lazy(async () => (await import('./graph')).Graph). */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): FunctionComponent<Props> {
  const loaded = signal<ComponentType<Props> | 'failed' | undefined>(undefined);
  let loading: Promise<unknown> | undefined;
  let wasOffline = false;
  return function Lazy(props) {
    loading ??= load().then(
      (component) => (loaded.value = component),
      () => {
        wasOffline = connection.peek() === 'offline';
        loaded.value = 'failed';
      },
    );
    const Loaded = loaded.value;
    if (Loaded === 'failed') return <Failed wasOffline={wasOffline} />;
    return Loaded ? <Loaded {...props} /> : <Loading />;
  };
}
