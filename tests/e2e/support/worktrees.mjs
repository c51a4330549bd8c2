// Looking at the worktrees on disk, and counting how often `setup` runs in them.
import fs from 'node:fs';
import path from 'node:path';
import { Project, until } from './project.mjs';
import { Signals, isAlive } from './runs.mjs';

const entriesOf = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : []);

export function worktreesRoot(project) {
  return entriesOf(path.join(project.home, '.local/state/agentd')).find((folder) => /\/repo-\w+$/.test(folder));
}

/** Every worktree of the repository, in the pool or not. */
export function worktreesOf(project) {
  return entriesOf(worktreesRoot(project))
    .filter((folder) => !folder.endsWith('/trash'))
    .flatMap((folder) => entriesOf(folder.endsWith('/pool') ? folder : `${folder}/tasks`))
    .map((home) => `${home}/tree`)
    .filter((tree) => fs.existsSync(tree));
}

/** Waits until background removal has left this many worktrees and no trash. */
export function settlesAt(project, count) {
  const settled = () => worktreesOf(project).length === count && entriesOf(`${worktreesRoot(project)}/trash`).length === 0;
  return until(settled, `${count} worktrees`);
}

export async function killDaemon(project) {
  const { pid } = JSON.parse(project.read('.codex-multi-agent/daemon.json'));
  process.kill(pid, 'SIGKILL');
  await until(() => !isAlive(pid));
  project.daemon = undefined;
}

/** Cards that run one after another. */
export function inTurn(...cards) {
  return cards.map((card, n) => ({ ...card, dependencies: n === 0 ? [] : [cards[n - 1].id] }));
}

/** A project with a lockfile, and a `setup` that installs from it and counts its runs. */
export function installing(t, files = {}) {
  const project = new Project(t, {
    files: { '.gitignore': 'node_modules/\n*.log\n.env\n', 'package-lock.json': 'one\n', 'src/kept.txt': 'kept\n', ...files },
  });
  const signals = new Signals(project);
  const counted = `echo ran >> ${signals.path('setups')}`;
  return {
    project,
    signals,
    counted,
    setup: `${counted} && mkdir -p node_modules/dep && cat package-lock.json > node_modules/dep/index.js`,
    setups: () => (signals.has('setups') ? signals.read('setups').split('\n').length : 0),
  };
}

/** A task that leaves work in a worktree of which no snapshot can be made: git refuses the file for its filter. */
export function unsnapshottable(project, id) {
  project.write({ '.git/info/attributes': '*.bad filter=broken\n' });
  project.git('config', 'filter.broken.clean', 'false');
  project.git('config', 'filter.broken.required', 'true');
  return { id, command: `mkdir ${id} && echo precious > ${id}/work.bad`, allowed_paths: [`${id}/**`], max_attempts: 1 };
}
