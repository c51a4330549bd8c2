// Programs that scripts/setup takes from conda-forge, if it finds micromamba.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
const folder = process.env.AGENTD_PROGRAMS || path.join(cache, 'agentd-development');

/** The path of gh, code-server or actionlint, or undefined. Its folder holds nothing else, so it may go on PATH. */
export function program(name) {
  const file = path.join(folder, 'bin', name);
  return fs.existsSync(file) ? file : undefined;
}
