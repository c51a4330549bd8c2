import { signal } from '@preact/signals';
import { RotateCcw } from 'lucide-preact';
import type { ComponentType, FunctionComponent } from 'preact';

import { common } from '../strings/common';
import { Empty, Loading } from './blocks';
import { Button } from './button';

function reload() {
  location.reload();
}

/** A component whose code is fetched when it is first shown: lazy(async () => (await import('./graph')).Graph). */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): FunctionComponent<Props> {
  const loaded = signal<ComponentType<Props> | 'failed' | undefined>(undefined);
  let loading: Promise<unknown> | undefined;
  return function Lazy(props) {
    loading ??= load().then(
      (component) => (loaded.value = component),
      () => (loaded.value = 'failed'),
    );
    const Loaded = loaded.value;
    if (Loaded !== 'failed') return Loaded ? <Loaded {...props} /> : <Loading />;
    return (
      <Empty icon={RotateCcw} title={common.loadFailed} help={common.reloadHelp}>
        <Button onClick={reload}>{common.reload}</Button>
      </Empty>
    );
  };
}
