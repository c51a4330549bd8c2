// Ways to make the machine fail a scratch project, and to see how its daemon took that.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { Project, until } from './project.mjs';
import { exits, worker } from './runs.mjs';
import { get } from './supervision.mjs';

export const storeFile = (project) => project.path('.codex-multi-agent/agentd.db');

export const integrityOf = (project) => execFileSync('sqlite3', [storeFile(project), 'PRAGMA integrity_check'], { encoding: 'utf8' }).trim();

export const loggedErrors = (project) => project.read('.codex-multi-agent/daemon.log').split('\n').filter((line) => line.includes('[error]'));

/** Checks that a command failed and named the cause. */
export function failsWith(cause, result) {
  assert.match(result.stderr, cause);
  exits(1, result);
}

/** Starts a run whose one Worker writes its file, and then waits for the signal `go` before it does `rest`. */
export async function startHeldRun(project, signals, { rest = 'true', ...more } = {}) {
  const command = `mkdir -p api; echo $AGENTD_ATTEMPT >> api/work; ${signals.sending('up')}; pwd > ${signals.path('folder')}; ${signals.awaiting('go')}; ${rest}`;
  const run = exits(0, project.run({ task: 'Hold', verify: 'true', tasks: [worker('api', command)], ...more }, '--detach'));
  return { run, worktree: await signals.received('folder') };
}

/** Waits until a job is waiting for the store, and gives the reason. */
export const holdUp = (project) => until(async () => (await get(project, '/status')).problem, 'work to be held up');

/** Filesystems that only this process and its children see. */
class Mounts {
  #folders = [];

  #mount(folder, ...args) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    execFileSync('mount', [...args, folder]);
    this.#folders.push(folder);
  }

  /** Gives the folder a small, empty disk of its own. */
  smallDisk(folder) {
    this.#mount(folder, '--types', 'tmpfs', '--options', 'size=8m', 'tmpfs');
    const filler = path.join(folder, 'filler');
    return {
      fill({ sparing = 0 } = {}) {
        assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(9 << 20)), { code: 'ENOSPC' });
        fs.truncateSync(filler, fs.statSync(filler).size - sparing);
      },
      free: () => fs.rmSync(filler),
    };
  }

  /** Unlike a mode, this also binds root. Gives the way back. */
  readOnly(folder) {
    this.#mount(folder, '--bind', '--options', 'ro', folder);
    assert.throws(() => fs.writeFileSync(path.join(folder, 'probe'), ''), { code: 'EROFS' });
    return () => execFileSync('mount', ['--options', 'remount,bind,rw', folder]);
  }

  release() {
    for (const folder of this.#folders.reverse()) execFileSync('umount', ['--lazy', folder]);
  }
}

/** A test that runs in a mount namespace of its own. Node cannot enter one, so the file is started again for it. */
export function testWithMounts(name, body) {
  const chosen = process.env.TEST_WITH_MOUNTS;
  if (chosen === undefined) {
    test(name, () => {
      const command = ['--user', '--map-root-user', '--mount', process.execPath, '--test-reporter=tap', process.argv[1]];
      const env = { ...process.env, TEST_WITH_MOUNTS: name, NODE_TEST_CONTEXT: undefined };
      const result = spawnSync('unshare', command, { env, encoding: 'utf8', timeout: 300_000 });
      exits(0, result);
      assert.match(result.stdout, /^# pass 1$/m);
    });
  } else if (chosen === name) {
    test(name, async (t) => {
      const project = new Project(t);
      const mounts = new Mounts();
      try {
        await body(project, mounts);
      } finally {
        project.agentd(['stop']);
        mounts.release();
      }
    });
  }
}
