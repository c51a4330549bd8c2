// A real `systemd --user` for one project. It sees neither the machine's /run nor its control groups: plain files stand in
// for those, so it starts, watches and signals a unit's main process, but cannot find that process's children.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { until } from './project.mjs';

const ownGroup = fs.readFileSync('/proc/self/cgroup', 'utf8').match(/^\d+:name=systemd:(.*)/m)?.[1];

/** Plain files can stand in only for the older kind of control group. */
export const skip = ownGroup === undefined && 'this kernel has no name=systemd hierarchy of control groups';

export class UserManager {
  /** `units` gives the label of each repository, by its path, that may get a unit. */
  constructor(project, units) {
    this.project = project;
    this.groups = path.join(project.base, 'groups');
    project.env.XDG_RUNTIME_DIR = path.join(project.base, 'run');
    fs.mkdirSync(project.env.XDG_RUNTIME_DIR, { mode: 0o700 });
    const names = Object.entries(units).map(([root, label]) => `agentd-${label}-${createHash('sha256').update(root).digest('hex').slice(0, 8)}`);
    for (const group of ['init.scope', ...names.map((name) => `app.slice/${name}.service`)]) {
      const folder = path.join(this.groups, ownGroup, group);
      fs.mkdirSync(folder, { recursive: true });
      fs.symlinkSync('/dev/null', path.join(folder, 'cgroup.procs'));
    }
  }

  async logIn() {
    const empty = ['/run', '/sys/fs/cgroup', '/etc/systemd/user', '/usr/lib/systemd/user/sockets.target.wants'].filter(fs.existsSync);
    this.child = spawn('bwrap', [
      '--die-with-parent', '--dev-bind', '/', '/', ...empty.flatMap((folder) => ['--tmpfs', folder]),
      '--dir', '/run/systemd/system', '--bind', this.groups, '/sys/fs/cgroup/systemd', '/lib/systemd/systemd', '--user',
    ], { env: { ...this.project.env, SYSTEMD_LOG_TARGET: 'console' }, stdio: 'ignore' });
    this.ended = once(this.child, 'exit');
    await until(() => {
      assert.equal(this.child.exitCode, null, 'systemd ended');
      return this.systemctl('is-active', 'default.target') === 'active';
    }, 'systemd');
  }

  async logOut() {
    this.systemctl('start', '--no-block', 'exit.target');
    await this.ended;
  }

  systemctl(...args) {
    return spawnSync('systemctl', ['--user', ...args], { env: this.project.env, encoding: 'utf8' }).stdout.trim();
  }
}
