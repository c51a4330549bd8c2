import type { Query } from '../api/client';
import { act } from '../state/action';

/** Hands a file to the browser's downloads. */
export function saveFile(name: string, content: Blob) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** A command's `run` that saves what a route gives. */
export const downloading = (name: string, route: string, query?: Query) => () => {
  act(async (client) => {
    saveFile(name, await client.blob(route, query));
  });
};
