// Files that the person picks, made ready for a JSON body.
import { words } from '../../strings/agents';
import { formatBytes } from '../../strings/format';

/** A body may take 16 MiB, and base64 adds a third. */
const largestBytes = 12_000_000;

async function bytesOf(file: File) {
  if (file.size > largestBytes) throw new Error(words.tooLarge(file.name, formatBytes(largestBytes)));
  return new Uint8Array(await file.arrayBuffer());
}

export async function base64Of(file: File) {
  return btoa(Array.from(await bytesOf(file), (byte) => String.fromCharCode(byte)).join(''));
}

/** UTF-8, or UTF-16 with its byte order mark. */
export async function textOf(file: File) {
  const bytes = await bytesOf(file);
  const mark = bytes.subarray(0, 2).join();
  const encoding = mark === '255,254' ? 'utf-16le' : mark === '254,255' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(words.notText(file.name));
  }
}
