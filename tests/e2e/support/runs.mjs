// Cards that run shell commands, and ways to steer and inspect them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { until } from './project.mjs';

export const gitAsAgent = 'git -c user.name=Agent -c user.email=agent@localhost';

/** A Worker that owns the folder named like itself. */
export function worker(id, command = `mkdir -p ${id} && echo ${id} > ${id}/new.txt`, more = {}) {
  return { id, command, allowed_paths: [`${id}/**`], ...more };
}

/** The shell command that hands in this result report. */
export function reporting(report) {
  return `printf '%s' '${JSON.stringify(report)}' > "$AGENTD_RESULT"`;
}

/** Checks the exit code, showing the output if it is wrong, and gives the parsed output. */
export function exits(status, result) {
  assert.equal(result.status, status, `exit code ${result.status}\n${result.stdout?.slice(-20_000)}\n${result.stderr?.slice(-20_000)}`);
  return result.json;
}

export function taskOf(run, id) {
  return run.tasks.find((task) => task.id === id) ?? assert.fail(`${run.id} has no task ${id}`);
}

/** One field of every task, by id. */
export function byTask(run, field) {
  return Object.fromEntries(run.tasks.map((task) => [task.id, task[field]]));
}

export async function attemptsOf(project, run, id) {
  return (await project.api('GET', `/runs/${run.id}/tasks/${id}`)).body.history;
}

export function filesAt(project, revision) {
  return project.git('ls-tree', '-r', '-z', '--name-only', revision).split('\0').filter(Boolean);
}

/** What the run's branch holds. One that completed with no change has none, so its tip is compared. */
export function changedBy(project, run) {
  const result = run.status === 'completed' && !run.changed ? run.tip : run.branch;
  return project.git('diff', '-z', '--name-only', '--no-renames', run.base, result).split('\0').filter(Boolean);
}

/** The fields of /proc/PID/stat that follow the name, which may hold anything. */
const statFields = (stat) => stat.slice(stat.lastIndexOf(')') + 2).split(' ');
const startTime = (stat) => statFields(stat)[19];

/** The id here of a process that wrote `Signals.sending`, or undefined once it is gone. In a sandbox it has another. */
export function hostPid(mark) {
  const [, namespace, stat, ownId] = mark.match(/^(pid:\[\d+\]) ((\d+) .*)/) ?? assert.fail(`not a process's mark: ${mark}`);
  const found = fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name)).find((pid) => {
    try {
      return startTime(fs.readFileSync(`/proc/${pid}/stat`, 'utf8')) === startTime(stat) &&
        fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^NSpid:.*\t(\d+)$/m)[1] === ownId &&
        fs.readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
    } catch {
      return false;
    }
  });
  return found && Number(found);
}

/** For a pid or a mark. A zombie has ended, once its other threads have too: until then it holds its locks and sockets. */
export function isAlive(process) {
  const pid = /^\d+$/.test(process) ? process : hostPid(process);
  try {
    return statFields(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))[0] !== 'Z' || fs.readdirSync(`/proc/${pid}/task`).length > 1;
  } catch {
    return false;
  }
}

/** The shell command that prints its own mark: what tells a process from every other, in any PID namespace. */
export const printingMark = 'echo $(readlink /proc/$$/ns/pid) $(cat /proc/$$/stat)';

/** Files outside the repository, through which a test and its commands signal each other. */
export class Signals {
  /** They lie in a tool's cache, which the sandbox lets commands write whatever the user's config says. */
  constructor(project) {
    const cache = path.join(project.home, '.cache/pip');
    fs.mkdirSync(cache, { recursive: true });
    this.folder = fs.mkdtempSync(path.join(cache, 'signals-'));
  }

  path(name) {
    return path.join(this.folder, name);
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8').trimEnd();
  }

  send(name) {
    fs.writeFileSync(this.path(name), '');
  }

  /** Waits until a command has written a whole line there. */
  async received(name) {
    await until(() => this.has(name) && fs.readFileSync(this.path(name), 'utf8').endsWith('\n'), name);
    return this.read(name);
  }

  /** The shell command that writes its own mark there, for `isAlive`. */
  sending(name) {
    return `${printingMark} > ${this.path(name)}`;
  }

  /** The shell command that waits for a signal, or for the test's end. */
  awaiting(name) {
    return `while [ ! -e ${this.path(name)} ] && [ -d ${this.folder} ]; do sleep 0.1; done`;
  }
}
