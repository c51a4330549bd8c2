// A request that is being written. It outlives a reload of its tab.
import type { Upload } from '../../api/request-types';
import { kept } from '../../state/kept';
import { link, navigate } from '../../state/route';

export const blankRequest = { text: '', agent: '', studio: '', yes: false, files: [] as Upload[], nonce: '' };
export type RequestDraft = typeof blankRequest;

/** `from` is the run that it iterates on. */
export function requestDraft(from = '') {
  const draft = kept(`request.${from}`, blankRequest);
  // The nonce lets the daemon know a request that is sent again after its reply was lost.
  const change = (changes: Partial<RequestDraft>) => {
    draft.value = { ...draft.peek(), ...changes, nonce: crypto.randomUUID() };
  };
  return { draft, change };
}

/** Leads to the box, with `text` after whatever is there. */
export function startRequest(text: string) {
  const { draft, change } = requestDraft();
  change({ text: `${draft.peek().text}\n${text}`.trim() });
  navigate(link(['ask']));
}
