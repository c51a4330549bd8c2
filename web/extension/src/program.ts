// Finding and running the agentd binary. Nothing here depends on the current folder, which a repository controls.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export class MissingProgram extends Error {}

function isProgram(file: string) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return path.isAbsolute(file) && fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** An editor started from the desktop often lacks ~/.local/bin on its PATH. */
export function searchFor(name: string) {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), path.join(os.homedir(), '.local/bin')];
  return folders.map((folder) => path.join(folder, name)).find(isProgram);
}

/** `setting` is the value of agentd.path. */
export function findAgentd(setting: string) {
  const named = setting
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^~(?=\/)/, () => os.homedir());
  const found = named.includes('/') ? [named].find(isProgram) : searchFor(named || 'agentd');
  if (found) return found;
  throw new MissingProgram(
    named
      ? `The setting agentd.path must be the absolute path of a program, and "${named}" is not.`
      : 'agentd was not found on PATH or in ~/.local/bin. Install it, or give its path in the setting agentd.path.',
  );
}

/** What a program prints. It rejects with the program's own complaint. */
export function outputOf(program: string, args: string[]) {
  return new Promise<string>((resolve, reject) => {
    execFile(program, args, { cwd: os.homedir() }, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || error.message));
      else resolve(stdout);
    });
  });
}
