// What a process uses, as /proc tells it, and a daemon under limits.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { binary } from './project.mjs';
import { exits } from './runs.mjs';
import { daemonPid } from './supervision.mjs';

/** `kilobytes` leaves out mapped files, which the kernel may drop and read again. */
export function usageOf(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name) => Number(status.match(new RegExp(`^${name}:\\s*(\\d+)`, 'm'))[1]);
  return { kilobytes: field('RssAnon') + field('VmSwap'), descriptors: fs.readdirSync(`/proc/${pid}/fd`).length, threads: field('Threads') };
}

/** Runs the binary to its end under `limits`, which are options of prlimit. */
export function runLimited(project, limits, args, options = {}) {
  return spawnSync('prlimit', [...limits, binary, ...args], { cwd: project.root, env: project.env, encoding: 'utf8', timeout: 300_000, ...options });
}

/** Starts the project's daemon under such limits, and gives its pid. */
export function serveLimited(project, limits) {
  exits(0, runLimited(project, limits, ['serve', '--detach', '--port', '0']));
  project.connect();
  return daemonPid(project);
}
