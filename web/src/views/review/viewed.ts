// The files that the person has ticked off. A tick is for one version of a file, so it lapses when the file changes.
import { signal } from '@preact/signals';

import type { FileDiff } from './patch';

const key = 'agentd.viewed';
const mostKept = 2000;

const stored = () => new Set(localStorage.getItem(key)?.split('\0'));

export const viewed = signal(stored());

export const isViewed = (file: FileDiff) => viewed.value.has(file.version);

export function toggleViewed(file: FileDiff) {
  const versions = stored();
  if (isViewed(file)) versions.delete(file.version);
  else versions.add(file.version);
  localStorage.setItem(key, [...versions].slice(-mostKept).join('\0'));
  viewed.value = versions;
}
