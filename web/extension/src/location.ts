// Where a folder's repository keeps agentd's state, and whether a daemon serves it. Looking changes nothing.
import fs from 'node:fs/promises';
import path from 'node:path';

import { outputOf, searchFor } from './program';

export interface Location {
  /** The top of the checkout that is open. */
  checkout: string;
  /** Of the main checkout, which its linked worktrees share. */
  stateFolder: string;
}

const textOf = (file: string) => fs.readFile(file, 'utf8').catch(() => undefined);

/** Follows git::find_repository. Undefined outside a checkout. */
export async function locate(folder: string): Promise<Location | undefined> {
  const git = (...args: string[]) => outputOf(searchFor('git') ?? 'git', ['-C', folder, ...args]).catch(() => '');
  const paths = await git('rev-parse', '--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir');
  const [checkout, own, common] = paths.split('\n');
  if (!checkout || !own || !common) return undefined;
  const origin = await textOf(path.join(own, 'agentd-checkout'));
  if (origin) return locate(origin);
  let root = checkout;
  if (own !== common) {
    const named = (await git('config', '--file', path.join(common, 'config'), 'core.worktree')).trim();
    root = path.resolve(common, named || (path.basename(common) === '.git' ? '..' : '.'));
  }
  return { checkout, stateFolder: path.join(root, '.codex-multi-agent') };
}

export const hasStore = ({ stateFolder }: Location) =>
  fs.access(path.join(stateFolder, 'agentd.db')).then(
    () => true,
    () => false,
  );

/** A hint only: the address and the token come from the CLI, which checks the daemon's lock. */
export async function seemsServed({ stateFolder }: Location) {
  try {
    const announced = await fs.readFile(path.join(stateFolder, 'daemon.json'), 'utf8');
    const { pid, port } = JSON.parse(announced) as Record<string, unknown>;
    process.kill(Number(pid), 0);
    // A daemon that is stopping still has its file, and asking the CLI would start the next one.
    const reply = await fetch(`http://127.0.0.1:${Number(port)}/healthz`, { signal: AbortSignal.timeout(5000) });
    await reply.arrayBuffer();
    return reply.ok;
  } catch {
    return false;
  }
}
